from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/cnn_plan.smk"
include: "workflow/rules/cnn.smk"
include: "workflow/rules/spatial_plan.smk"
include: "workflow/rules/spatial.smk"
include: "workflow/rules/rule_lists.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        cnn_results(),
        spatial_results(),
        rules.write_report.output,
