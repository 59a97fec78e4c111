# The default run. Put your changes in a file of your own and pass it with --configfile: there a mapping is
# merged with the one here, and a list replaces it. docs/config.md describes every key.

seed: 0

cnn:
  # kind: synthetic | cub | pascal_part | det_animal_part | folder. An empty list switches this study off.
  datasets:
    - { name: synthetic, kind: synthetic }
  # alexnet | vgg_m | vgg_s | vgg16 | resnet18
  networks: [resnet18]
  # Other weights than the defaults, such as { vgg16: my-vgg16.safetensors }.
  weights: {}
  # Also train each network without masks or filter loss, for comparison in results/cnn/filters.csv.
  ordinary: false
  train_cnn:
    recipe: parts # or paper: both masks, a random start and the filter loss as published
    layers: auto # all on a GPU, head on a CPU
    epochs: null # enough for 80 steps, and at least 3
    batch_size: 32
    learning_rate: 0.002
    filter_weight: 1.0
    hidden: 128
    dropout: 0.3
  assign_parts:
    groups: 4 # for data sets without landmarks
  merge_tree:
    n_modes: null # top modes of the exact tree; null lets the data decide
  explain_photos:
    photos: [] # new files or folders

spatial:
  # kind: baltimore | croatia | table. An empty list switches this study off.
  datasets:
    - { name: baltimore, kind: baltimore }
  # Arguments of GLSForestRegressor: the paper's two forests, and the model for new places.
  fit_forest:
    rf: { n_estimators: 1000, n_quantiles: 10, node_size: 5, trend: null, covariance: null }
    rf_gls: { n_estimators: 1000, n_quantiles: 10, node_size: 20, trend: null }
    predictor: {}
  extract_rules:
    max_depth: 3
  prune_rules:
    decay: relative
    max_decay: 0.05
  select_rules:
    trees: 1000
    threshold: 0.1
  shorten_rules:
    method: forward
    max_rules: 10
    max_conditions: 3
  cross_validate:
    folds: 5
    repeats: 3
    n_estimators: 100
  compare_rules:
    folds: 5
    methods: [forward, intrees, stel, sirus, rulefit, node_harvest]
    n_quantiles: [10]
    max_rules: 10
    n_estimators: 500
  map_places:
    level: 0.9
