"""The spatial study, from a table of stations to rules and maps."""


rule prepare_table:
    input:
        lambda wildcards: downloads_of(STATION_SETS[wildcards.table]),
    output:
        stations=TABLE + "/stations.parquet",
    log:
        TABLE + "/logs/prepare_table.log",
    benchmark:
        TABLE + "/benchmarks/prepare_table.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(4000),
        runtime=grows(10),
    params:
        stage=stage("prepare_table", table_settings, data=table_file),
        files=files,
    shell:
        RUN


rule fit_forest:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        forest=FOREST + "/forest.safetensors",
    log:
        FOREST + "/logs/fit_forest.log",
    benchmark:
        FOREST + "/benchmarks/fit_forest.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(0.1)
    resources:
        mem_mb=grows(1000, per_mb=2000),
        runtime=grows(10, per_mb=10),
    params:
        stage=stage("fit_forest", forest_settings),
        files=files,
    shell:
        RUN


rule evaluate_forests:
    input:
        stations=rules.prepare_table.output.stations,
        rf=TABLE + "/rf/forest.safetensors",
        rf_gls=TABLE + "/rf_gls/forest.safetensors",
    output:
        table1=TABLE + "/table1.csv",
        predictions=TABLE + "/predictions.csv",
    log:
        TABLE + "/logs/evaluate_forests.log",
    benchmark:
        TABLE + "/benchmarks/evaluate_forests.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(10),
    params:
        stage=stage("evaluate_forests"),
        files=files,
    shell:
        RUN


rule inspect_forest:
    input:
        stations=rules.prepare_table.output.stations,
        forest=rules.fit_forest.output.forest,
    output:
        importance=FOREST + "/importance.csv",
        dependence=FOREST + "/dependence.csv",
    log:
        FOREST + "/logs/inspect_forest.log",
    benchmark:
        FOREST + "/benchmarks/inspect_forest.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(20)
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(10),
    params:
        stage=stage("inspect_forest", SEED),
        files=files,
    shell:
        RUN


rule cross_validate:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        errors=TABLE + "/folds/{scheme}-{fold}.parquet",
    log:
        TABLE + "/logs/cross_validate.{scheme}-{fold}.log",
    benchmark:
        TABLE + "/benchmarks/cross_validate.{scheme}-{fold}.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(0.1)
    resources:
        mem_mb=grows(1000, per_mb=500),
        runtime=grows(10, per_mb=10),
    params:
        stage=stage("cross_validate", validation_settings),
        files=files,
    shell:
        RUN


rule tabulate_validation:
    input:
        errors=expand(rules.cross_validate.output.errors, scheme=["random", "blocks"], fold=range(SPATIAL["cross_validate"]["folds"]), allow_missing=True),
    output:
        table=TABLE + "/cross_validation.csv",
    log:
        TABLE + "/logs/tabulate_validation.log",
    benchmark:
        TABLE + "/benchmarks/tabulate_validation.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(5),
    params:
        stage=stage("tabulate_validation"),
        files=files,
    shell:
        RUN


rule map_places:
    input:
        stations=rules.prepare_table.output.stations,
        forest=TABLE + "/predictor/forest.safetensors",
        rules=TABLE + "/rules.safetensors",
    output:
        mapped=TABLE + "/places.{format}",
    log:
        TABLE + "/logs/map_places.{format}.log",
    benchmark:
        TABLE + "/benchmarks/map_places.{format}.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: 8
    resources:
        mem_mb=grows(4000, per_mb=2),
        runtime=grows(60),
    params:
        stage=stage("map_places", places_settings, data=places_files),
        files=files,
    shell:
        RUN
