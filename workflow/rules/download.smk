# Published data sets, fetched on the submit host.


rule download:
    output:
        target=directory("downloads/{name}"),
    log:
        "results/logs/download/{name}.log",
    benchmark:
        "results/benchmarks/download/{name}.tsv"
    wildcard_constraints:
        name=one_of(published.SOURCES),
    localrule: True
    conda:
        "../../envs/spatial.yaml"
    params:
        # No digest of the code: what has passed its checksum is right however it was fetched.
        stage=lambda wildcards: {"options": options({"name": wildcards.name})},
        command=command("download"),
    shell:
        RUN
