# The papers' experiments: snakemake --cores 8 --configfile workflow/configs/paper.yaml
# It downloads several gigabytes and trains 148 networks, so it wants a cluster with GPUs. To use data that you
# already have, give its `path` (and `negatives`).

cnn:
  datasets:
    - { name: det_animal_part, kind: det_animal_part, test_share: 0.1 }
    - { name: pascal_part, kind: pascal_part, test_share: 0.1 }
    - { name: cub, kind: cub, test_share: 0.5 }
  networks: [vgg16, vgg_m, vgg_s, alexnet]
  weights: { alexnet: matconvnet, vgg16: matconvnet }
  train_cnn:
    recipe: paper
    epochs: 50
    learning_rate: 0.0002
    hidden: 4096
    dropout: 0.8

spatial:
  datasets:
    - { name: croatia, kind: croatia, date: "2008-06-14" }
