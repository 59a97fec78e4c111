# snakemake --profile workflow/profiles/slurm
# Copy this folder to add your site's slurm_account and slurm_partition.
executor: slurm
jobs: 100
cores: 64
local-cores: 2
# Each retry doubles a job's memory and time, and training resumes from its checkpoint.
retries: 2
rerun-incomplete: true
latency-wait: 60
# With sacct, Snakemake does not notice a cancelled job and waits for ever.
slurm-status-command: squeue

set-resources:
  train_cnn: { gpu: 1 }
  dump_rationales: { gpu: 1 }

# Steps of a second or two share a job.
groups:
  extract_rules: rules
  prune_rules: rules
  select_rules: rules
  assign_parts: parts
  remove_parts: parts
