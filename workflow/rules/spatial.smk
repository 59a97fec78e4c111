# The spatial study, from a table of stations to rules and maps.


rule prepare_table:
    input:
        lambda wildcards: downloads_of(STATION_SETS[wildcards.table]),
    output:
        stations=f"{TABLE}/stations.parquet",
    log:
        f"{TABLE}/logs/prepare_table.log",
    benchmark:
        f"{TABLE}/benchmarks/prepare_table.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(4000),
        runtime=grows(10),
    params:
        stage=stage("prepare_table", table_settings, data=table_file),
        command=command("prepare_table"),
    shell:
        RUN


rule fit_forest:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        forest=f"{FOREST}/forest.safetensors",
    log:
        f"{FOREST}/logs/fit_forest.log",
    benchmark:
        f"{FOREST}/benchmarks/fit_forest.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(0.1)
    resources:
        mem_mb=grows(1000, per_mb=2000),
        runtime=grows(10, per_mb=10),
    params:
        stage=stage("fit_forest", forest_settings),
        command=command("fit_forest"),
    shell:
        RUN


rule evaluate_forests:
    input:
        stations=rules.prepare_table.output.stations,
        rf=f"{TABLE}/rf/forest.safetensors",
        rf_gls=f"{TABLE}/rf_gls/forest.safetensors",
    output:
        table1=f"{TABLE}/table1.csv",
        predictions=f"{TABLE}/predictions.csv",
    log:
        f"{TABLE}/logs/evaluate_forests.log",
    benchmark:
        f"{TABLE}/benchmarks/evaluate_forests.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(10),
    params:
        stage=stage("evaluate_forests"),
        command=command("evaluate_forests"),
    shell:
        RUN


rule inspect_forest:
    input:
        stations=rules.prepare_table.output.stations,
        forest=rules.fit_forest.output.forest,
    output:
        importance=f"{FOREST}/importance.csv",
        dependence=f"{FOREST}/dependence.csv",
    log:
        f"{FOREST}/logs/inspect_forest.log",
    benchmark:
        f"{FOREST}/benchmarks/inspect_forest.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(20)
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(10),
    params:
        stage=stage("inspect_forest", SEED),
        command=command("inspect_forest"),
    shell:
        RUN


rule cross_validate:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        errors=f"{TABLE}/folds/{{scheme}}-{{fold}}.parquet",
    log:
        f"{TABLE}/logs/cross_validate.{{scheme}}-{{fold}}.log",
    benchmark:
        f"{TABLE}/benchmarks/cross_validate.{{scheme}}-{{fold}}.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(0.1)
    resources:
        mem_mb=grows(1000, per_mb=500),
        runtime=grows(10, per_mb=10),
    params:
        stage=stage("cross_validate", validation_settings),
        command=command("cross_validate"),
    shell:
        RUN


rule tabulate_validation:
    input:
        errors=fold_files(rules.cross_validate.output.errors, SPATIAL["cross_validate"], scheme=["random", "blocks"]),
    output:
        table=f"{TABLE}/cross_validation.csv",
    log:
        f"{TABLE}/logs/tabulate_validation.log",
    benchmark:
        f"{TABLE}/benchmarks/tabulate_validation.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(5),
    params:
        stage=stage("tabulate_validation"),
        command=command("tabulate_validation"),
    shell:
        RUN


rule map_places:
    input:
        stations=rules.prepare_table.output.stations,
        forest=f"{TABLE}/predictor/forest.safetensors",
        rules=f"{TABLE}/rules.safetensors",
    output:
        mapped=f"{TABLE}/places.{{format}}",
    log:
        f"{TABLE}/logs/map_places.{{format}}.log",
    benchmark:
        f"{TABLE}/benchmarks/map_places.{{format}}.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: 8
    resources:
        mem_mb=grows(4000, per_mb=2),
        runtime=grows(60),
    params:
        stage=stage("map_places", places_settings, data=places_files),
        command=command("map_places"),
    shell:
        RUN
