# The CNN study, from images to the paper's tables.


rule fetch_weights:
    output:
        trunk="results/cnn/trunks/{network}.safetensors",
    log:
        "results/logs/fetch_weights/{network}.log",
    benchmark:
        "results/benchmarks/fetch_weights/{network}.tsv"
    localrule: True
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(3000),
        runtime=grows(60),
    params:
        stage=stage("fetch_weights", weights_settings, data=weights_file),
        command=command("fetch_weights"),
    shell:
        RUN


rule prepare_images:
    input:
        image_downloads,
    output:
        images=f"{IMAGES}/images.safetensors",
        pixels=f"{IMAGES}/pixels.npy",
    log:
        f"{IMAGES}/logs/prepare_images.log",
    benchmark:
        f"{IMAGES}/benchmarks/prepare_images.tsv"
    conda:
        "../../envs/cnn.yaml"
    threads: 8
    resources:
        mem_mb=grows(4000),
        runtime=grows(30),
    params:
        stage=stage("prepare_images", image_settings, data=image_files),
        command=command("prepare_images"),
    shell:
        RUN


rule train_cnn:
    input:
        trunk=trunk_file,
        images=rules.prepare_images.output.images,
        pixels=rules.prepare_images.output.pixels,
    output:
        network=f"{NETWORK}/network.safetensors",
        trunk_maps=f"{NETWORK}/trunk_maps.npy",
    log:
        f"{NETWORK}/logs/train_cnn.log",
    benchmark:
        f"{NETWORK}/benchmarks/train_cnn.tsv"
    conda:
        "../../envs/cnn.yaml"
    threads: 8
    resources:
        mem_mb=grows(4000 + 2 * CNN["train_cnn"]["hidden"]),
        runtime=grows(15, per_mb=0.05 + 0.01 * (CNN["train_cnn"]["epochs"] or 5)),
    params:
        stage=stage("train_cnn", training_settings),
        command=command("train_cnn"),
    shell:
        RUN


rule dump_rationales:
    input:
        network=rules.train_cnn.output.network,
        images=rules.prepare_images.output.images,
        pixels=rules.prepare_images.output.pixels,
        trunk_maps=rules.train_cnn.output.trunk_maps,
    output:
        rationales=f"{NETWORK}/rationales.parquet",
        maps=f"{NETWORK}/maps.npy",
    log:
        f"{NETWORK}/logs/dump_rationales.log",
    benchmark:
        f"{NETWORK}/benchmarks/dump_rationales.tsv"
    conda:
        "../../envs/cnn.yaml"
    threads: 8
    resources:
        mem_mb=grows(4000),
        runtime=grows(10, per_mb=0.05),
    params:
        stage=stage("dump_rationales"),
        command=command("dump_rationales"),
    shell:
        RUN


rule measure_filters:
    input:
        rationales=rules.dump_rationales.output.rationales,
        maps=rules.dump_rationales.output.maps,
        network=rules.train_cnn.output.network,
        images=rules.prepare_images.output.images,
    output:
        quality=f"{CLASS}/filters.json",
    log:
        f"{CLASS}/logs/measure_filters.log",
    benchmark:
        f"{CLASS}/benchmarks/measure_filters.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000, per_mb=0.5),
        runtime=grows(5),
    params:
        stage=stage("measure_filters", category),
        command=command("measure_filters"),
    shell:
        RUN


rule assign_parts:
    input:
        rationales=rules.dump_rationales.output.rationales,
        images=rules.prepare_images.output.images,
    output:
        parts=f"{CLASS}/parts.json",
    log:
        f"{CLASS}/logs/assign_parts.log",
    benchmark:
        f"{CLASS}/benchmarks/assign_parts.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000, per_mb=10),
        runtime=grows(5),
    params:
        stage=stage("assign_parts", parts_settings, data=part_names_file),
        command=command("assign_parts"),
    shell:
        RUN


rule remove_parts:
    input:
        network=rules.train_cnn.output.network,
        maps=rules.dump_rationales.output.maps,
        images=rules.prepare_images.output.images,
        parts=rules.assign_parts.output.parts,
    output:
        falls=f"{CLASS}/falls.parquet",
    log:
        f"{CLASS}/logs/remove_parts.log",
    benchmark:
        f"{CLASS}/benchmarks/remove_parts.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(3000),
        runtime=grows(5, per_mb=0.005),
    params:
        stage=stage("remove_parts", category),
        command=command("remove_parts"),
    shell:
        RUN


rule merge_tree:
    input:
        rationales=rules.dump_rationales.output.rationales,
        images=rules.prepare_images.output.images,
    output:
        tree=f"{CLASS}/tree.{{method}}.safetensors",
    log:
        f"{CLASS}/logs/merge_tree.{{method}}.log",
    benchmark:
        f"{CLASS}/benchmarks/merge_tree.{{method}}.tsv"
    conda:
        "../../envs/cnn.yaml"
    threads: threads_above(20)
    resources:
        mem_mb=grows(1000, per_mb=30),
        runtime=grows(5, per_mb=0.2),
    params:
        stage=stage("merge_tree", tree_settings),
        command=command("merge_tree"),
    shell:
        RUN


rule evaluate_tree:
    input:
        tree=rules.merge_tree.output.tree,
        rationales=rules.dump_rationales.output.rationales,
        images=rules.prepare_images.output.images,
        parts=rules.assign_parts.output.parts,
        falls=rules.remove_parts.output.falls,
    output:
        scores=f"{CLASS}/scores.{{method}}.parquet",
    log:
        f"{CLASS}/logs/evaluate_tree.{{method}}.log",
    benchmark:
        f"{CLASS}/benchmarks/evaluate_tree.{{method}}.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000, per_mb=15),
        runtime=grows(5, per_mb=0.05),
    params:
        stage=stage("evaluate_tree", lambda wildcards: category(wildcards) | SEED),
        command=command("evaluate_tree"),
    shell:
        RUN


rule tabulate_trees:
    input:
        scores=for_each(SCORED, rules.evaluate_tree.output.scores),
    output:
        table1="results/table1.csv",
        table2="results/table2.csv",
        table3="results/table3.csv",
        table4="results/table4.csv",
        fidelity="results/cnn/fidelity.csv",
    log:
        "results/logs/tabulate_trees.log",
    benchmark:
        "results/benchmarks/tabulate_trees.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(5),
    params:
        stage=stage("tabulate_trees", labels(SCORED)),
        command=command("tabulate_trees"),
    shell:
        RUN


rule tabulate_filters:
    input:
        quality=for_each(MEASURED, rules.measure_filters.output.quality),
    output:
        filters="results/cnn/filters.csv",
    log:
        "results/logs/tabulate_filters.log",
    benchmark:
        "results/benchmarks/tabulate_filters.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000),
        runtime=grows(5),
    params:
        stage=stage("tabulate_filters", labels(MEASURED)),
        command=command("tabulate_filters"),
    shell:
        RUN


rule explain_images:
    input:
        tree=f"{CLASS}/tree.exact.safetensors",
        rationales=rules.dump_rationales.output.rationales,
        images=rules.prepare_images.output.images,
        parts=rules.assign_parts.output.parts,
    output:
        modes=f"{CLASS}/modes.csv",
        paths=f"{CLASS}/paths.csv",
    log:
        f"{CLASS}/logs/explain_images.log",
    benchmark:
        f"{CLASS}/benchmarks/explain_images.tsv"
    conda:
        "../../envs/cnn.yaml"
    resources:
        mem_mb=grows(1000, per_mb=15),
        runtime=grows(5),
    params:
        stage=stage("explain_images", category),
        command=command("explain_images"),
    shell:
        RUN


rule explain_photos:
    input:
        network=rules.train_cnn.output.network,
        tree=f"{CLASS}/tree.exact.safetensors",
        parts=rules.assign_parts.output.parts,
    output:
        explained=directory(f"{CLASS}/photos"),
    log:
        f"{CLASS}/logs/explain_photos.log",
    benchmark:
        f"{CLASS}/benchmarks/explain_photos.tsv"
    conda:
        "../../envs/cnn.yaml"
    threads: 4
    resources:
        mem_mb=grows(4000),
        runtime=grows(60),
    params:
        stage=stage(
            "explain_photos",
            lambda wildcards: category(wildcards) | CNN["explain_photos"],
            data=lambda wildcards: CNN["explain_photos"]["photos"],
        ),
        command=command("explain_photos"),
    shell:
        RUN
