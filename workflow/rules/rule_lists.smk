# Rules from the spatial forests: the paper's inTrees job, one short list, and the comparison of methods.


rule extract_rules:
    input:
        stations=rules.prepare_table.output.stations,
        forest=rules.fit_forest.output.forest,
    output:
        extracted=f"{FOREST}/extracted.safetensors",
    log:
        f"{FOREST}/logs/extract_rules.log",
    benchmark:
        f"{FOREST}/benchmarks/extract_rules.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(5),
    params:
        stage=stage("extract_rules", SPATIAL["extract_rules"]),
        command=command("extract_rules"),
    shell:
        RUN


rule prune_rules:
    input:
        extracted=rules.extract_rules.output.extracted,
    output:
        pruned=f"{FOREST}/pruned.safetensors",
    log:
        f"{FOREST}/logs/prune_rules.log",
    benchmark:
        f"{FOREST}/benchmarks/prune_rules.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=50),
        runtime=grows(5, per_mb=0.05),
    params:
        stage=stage("prune_rules", SPATIAL["prune_rules"]),
        command=command("prune_rules"),
    shell:
        RUN


rule select_rules:
    input:
        pruned=rules.prune_rules.output.pruned,
    output:
        selected=f"{FOREST}/selected.safetensors",
    log:
        f"{FOREST}/logs/select_rules.log",
    benchmark:
        f"{FOREST}/benchmarks/select_rules.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=50),
        runtime=grows(5, per_mb=0.05),
    params:
        stage=stage("select_rules", SPATIAL["select_rules"] | SEED),
        command=command("select_rules"),
    shell:
        RUN


rule evaluate_rules:
    input:
        stations=rules.prepare_table.output.stations,
        extracted=both(rules.extract_rules.output.extracted),
        pruned=both(rules.prune_rules.output.pruned),
        selected=both(rules.select_rules.output.selected),
    output:
        table2=multiext(f"{TABLE}/table2", *RULE_FORMATS),
        table3=multiext(f"{TABLE}/table3", *RULE_FORMATS),
        summary=f"{TABLE}/rules_summary.csv",
    log:
        f"{TABLE}/logs/evaluate_rules.log",
    benchmark:
        f"{TABLE}/benchmarks/evaluate_rules.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=2),
        runtime=grows(5),
    params:
        stage=stage("evaluate_rules"),
        command=command("evaluate_rules"),
    shell:
        RUN


rule shorten_rules:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        rules=f"{TABLE}/rules.safetensors",
        table=multiext(f"{TABLE}/rules", *RULE_FORMATS),
    log:
        f"{TABLE}/logs/shorten_rules.log",
    benchmark:
        f"{TABLE}/benchmarks/shorten_rules.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(1)
    resources:
        mem_mb=grows(1000, per_mb=100),
        runtime=grows(5, per_mb=0.2),
    params:
        stage=stage("shorten_rules", SPATIAL["shorten_rules"] | SEED),
        command=command("shorten_rules"),
    shell:
        RUN


rule compare_rules:
    input:
        stations=rules.prepare_table.output.stations,
    output:
        results=f"{TABLE}/folds/rules-{{fold}}.json",
    log:
        f"{TABLE}/logs/compare_rules.{{fold}}.log",
    benchmark:
        f"{TABLE}/benchmarks/compare_rules.{{fold}}.tsv"
    conda:
        "../../envs/spatial.yaml"
    threads: threads_above(0.1)
    resources:
        mem_mb=grows(1000, per_mb=1000),
        runtime=grows(10, per_mb=10),
    params:
        stage=stage("compare_rules", comparison_settings),
        command=command("compare_rules"),
    shell:
        RUN


rule tabulate_comparison:
    input:
        results=fold_files(rules.compare_rules.output.results, SPATIAL["compare_rules"]),
    output:
        table=f"{TABLE}/rule_methods.csv",
    log:
        f"{TABLE}/logs/tabulate_comparison.log",
    benchmark:
        f"{TABLE}/benchmarks/tabulate_comparison.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(5),
    params:
        stage=stage("tabulate_comparison"),
        command=command("tabulate_comparison"),
    shell:
        RUN
