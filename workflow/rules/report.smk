# Figures, and the page that gathers them.


rule draw_cnn:
    input:
        tree=f"{CLASS}/tree.exact.safetensors",
        rationales=rules.dump_rationales.output.rationales,
        images=rules.prepare_images.output.images,
        parts=rules.assign_parts.output.parts,
        pixels=rules.prepare_images.output.pixels,
        maps=rules.dump_rationales.output.maps,
        network=rules.train_cnn.output.network,
        scores=expand(rules.evaluate_tree.output.scores, method=METHODS, allow_missing=True),
    output:
        figures=report(
            directory(f"{CLASS}/figures"),
            patterns=["{figure}.png"],
            caption="../captions/cnn.rst",
            category="CNN study",
            subcategory="{dataset}, {network}, {category}",
            labels={"figure": "{figure}"},
        ),
        section=f"{CLASS}/section.json",
    log:
        f"{CLASS}/logs/draw_cnn.log",
    benchmark:
        f"{CLASS}/benchmarks/draw_cnn.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(2000, per_mb=0.5),
        runtime=grows(10),
    params:
        stage=stage("draw_cnn", lambda wildcards: category(wildcards) | {"title": tree_title(wildcards)}),
        command=command("draw_cnn"),
    shell:
        RUN


rule draw_spatial:
    input:
        stations=rules.prepare_table.output.stations,
        rf_gls=f"{TABLE}/rf_gls/forest.safetensors",
        rules=rules.shorten_rules.output.rules,
        table1=rules.evaluate_forests.output.table1,
        predictions=rules.evaluate_forests.output.predictions,
        importance=both(rules.inspect_forest.output.importance),
        dependence=both(rules.inspect_forest.output.dependence),
        selected=both(rules.select_rules.output.selected),
        validation=rules.tabulate_validation.output.table,
        comparison=rules.tabulate_comparison.output.table,
    output:
        figures=report(
            directory(f"{TABLE}/figures"),
            patterns=["{figure}.png"],
            caption="../captions/spatial.rst",
            category="Spatial study",
            subcategory="{table}",
            labels={"figure": "{figure}"},
        ),
        section=f"{TABLE}/section.json",
    log:
        f"{TABLE}/logs/draw_spatial.log",
    benchmark:
        f"{TABLE}/benchmarks/draw_spatial.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1500, per_mb=2),
        runtime=grows(10),
    params:
        stage=stage("draw_spatial", lambda wildcards: {"title": wildcards.table}),
        command=command("draw_spatial"),
    shell:
        RUN


rule write_report:
    input:
        sections=for_each(TREES, rules.draw_cnn.output.section)
        + expand(rules.draw_spatial.output.section, table=STATION_SETS),
    output:
        page="results/report.html",
    log:
        "results/logs/write_report.log",
    benchmark:
        "results/benchmarks/write_report.tsv"
    conda:
        "../../envs/spatial.yaml"
    resources:
        mem_mb=grows(1000, per_mb=5),
        runtime=grows(5),
    params:
        stage=stage("write_report", data=lambda wildcards: [PACKAGE / "report/page.html"]),
        command=command("write_report"),
    shell:
        RUN
