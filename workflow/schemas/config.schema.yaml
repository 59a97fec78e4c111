$schema: https://json-schema.org/draft/2020-12/schema
description: Clearwood's configuration. docs/config.md explains the keys.
type: object
additionalProperties: false
properties:
  seed: { type: integer, minimum: 0, maximum: 1000000000 }
  cnn:
    type: object
    additionalProperties: false
    properties:
      datasets: { type: array, items: { $ref: "#/$defs/image_set" } }
      networks: { type: array, minItems: 1, uniqueItems: true, items: { $ref: "#/$defs/network" } }
      weights:
        type: object
        propertyNames: { $ref: "#/$defs/network" }
        additionalProperties: { $ref: "#/$defs/text" }
      ordinary: { type: boolean }
      train_cnn:
        type: object
        additionalProperties: false
        properties:
          recipe: { enum: [parts, paper] }
          layers: { enum: [auto, all, head] }
          epochs: { type: [integer, "null"], minimum: 1 }
          batch_size: { $ref: "#/$defs/several" }
          learning_rate: { type: number, exclusiveMinimum: 0 }
          filter_weight: { type: number, minimum: 0 }
          hidden: { $ref: "#/$defs/count" }
          dropout: { type: number, minimum: 0, exclusiveMaximum: 1 }
      assign_parts:
        type: object
        additionalProperties: false
        properties:
          groups: { $ref: "#/$defs/count" }
      merge_tree:
        type: object
        additionalProperties: false
        properties:
          n_modes: { type: [integer, "null"], minimum: 1 }
      explain_photos:
        type: object
        additionalProperties: false
        properties:
          photos: { $ref: "#/$defs/texts" }
  spatial:
    type: object
    additionalProperties: false
    properties:
      datasets: { type: array, items: { $ref: "#/$defs/station_set" } }
      fit_forest:
        type: object
        additionalProperties: false
        properties:
          rf: { $ref: "#/$defs/forest", properties: { trend: { const: null } } }
          rf_gls: { $ref: "#/$defs/forest", properties: { trend: { const: null } } }
          predictor: { $ref: "#/$defs/forest" }
      extract_rules:
        type: object
        additionalProperties: false
        properties:
          max_depth: { $ref: "#/$defs/depth" }
      prune_rules:
        type: object
        additionalProperties: false
        properties:
          decay: { enum: [relative, absolute] }
          max_decay: { type: number, minimum: 0 }
      select_rules:
        type: object
        additionalProperties: false
        properties:
          trees: { $ref: "#/$defs/count" }
          threshold: { type: number, minimum: 0, exclusiveMaximum: 1 }
      shorten_rules:
        type: object
        additionalProperties: false
        properties:
          method: { $ref: "#/$defs/method" }
          max_rules: { $ref: "#/$defs/count" }
          max_conditions: { $ref: "#/$defs/depth" }
      cross_validate:
        type: object
        additionalProperties: false
        properties:
          folds: { $ref: "#/$defs/several" }
          repeats: { $ref: "#/$defs/count" }
          n_estimators: { $ref: "#/$defs/count" }
      compare_rules:
        type: object
        additionalProperties: false
        properties:
          folds: { $ref: "#/$defs/several" }
          methods: { type: array, minItems: 1, uniqueItems: true, items: { $ref: "#/$defs/method" } }
          n_quantiles: { type: array, minItems: 1, uniqueItems: true, items: { $ref: "#/$defs/several" } }
          max_rules: { $ref: "#/$defs/count" }
          n_estimators: { $ref: "#/$defs/count" }
      map_places:
        type: object
        additionalProperties: false
        properties:
          level: { $ref: "#/$defs/share" }

$defs:
  count: { type: integer, minimum: 1 }
  several: { type: integer, minimum: 2 }
  depth: { type: integer, minimum: 1, maximum: 8 }
  share: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
  text: { type: string, minLength: 1 }
  texts: { type: array, uniqueItems: true, items: { $ref: "#/$defs/text" } }
  by_column: { type: object, propertyNames: { type: string }, additionalProperties: { $ref: "#/$defs/text" } }
  name:
    type: string
    pattern: "^\\w[\\w\u0300-\u036f. +-]{0,63}$"
    description: A name becomes a folder, so use letters, digits, spaces and . _ + -
  network: { enum: [alexnet, vgg_m, vgg_s, vgg16, resnet18] }
  method: { enum: [forward, intrees, stel, sirus, rulefit, node_harvest] }

  forest:
    type: object
    additionalProperties: false
    properties:
      n_estimators: { $ref: "#/$defs/count" }
      max_features: { type: number, exclusiveMinimum: 0 }
      node_size: { $ref: "#/$defs/count" }
      n_quantiles: { type: [integer, "null"], minimum: 2 }
      covariance: { enum: [exponential, spherical, matern, gaussian, null] }
      trend: { enum: [auto, linear, null] }

  image_set:
    type: object
    required: [name, kind]
    additionalProperties: false
    properties:
      name: { $ref: "#/$defs/name" }
      kind: { enum: [synthetic, cub, pascal_part, det_animal_part, folder] }
      path: { $ref: "#/$defs/text" }
      negatives: { $ref: "#/$defs/text" }
      categories: { $ref: "#/$defs/texts" }
      boxes: { $ref: "#/$defs/text" }
      landmarks: { $ref: "#/$defs/text" }
      part_names: { $ref: "#/$defs/text" }
      count: { type: integer, minimum: 8, maximum: 20000 }
      test_share: { $ref: "#/$defs/share" }
    allOf:
      - if: { properties: { kind: { const: folder } } }
        then: { required: [path] }
        else:
          propertyNames: { not: { enum: [boxes, landmarks] }, description: Only a folder takes this key }
      - if: { properties: { kind: { const: synthetic } } }
        then:
          propertyNames: { not: { const: path }, description: The drawn set reads no files }
        else:
          propertyNames: { not: { const: count }, description: Only the drawn set takes this key }

  station_set:
    type: object
    required: [name, kind]
    additionalProperties: false
    properties:
      name: { $ref: "#/$defs/name" }
      kind: { enum: [baltimore, croatia, table] }
      path: { $ref: "#/$defs/text" }
      date: { type: string, format: date, description: Write the day as YYYY-MM-DD }
      response: { $ref: "#/$defs/text" }
      coords: { $ref: "#/$defs/texts", minItems: 2, maxItems: 2 }
      predictors: { $ref: "#/$defs/texts", minItems: 1 }
      categories: { $ref: "#/$defs/texts" }
      coords_as_predictors: { type: boolean }
      geographic: { type: boolean }
      crs: { $ref: "#/$defs/text" }
      decimal: { enum: [".", ","] }
      units: { $ref: "#/$defs/by_column" }
      test_share: { $ref: "#/$defs/share" }
      places: { $ref: "#/$defs/text" }
      layers: { $ref: "#/$defs/by_column" }
    allOf:
      - if: { properties: { kind: { const: table } } }
        then: { required: [path, response] }
        else:
          propertyNames:
            not: { enum: [response, coords, predictors, categories, geographic, crs] }
            description: Only a table takes this key
      - if: { properties: { kind: { const: baltimore } } }
        then:
          propertyNames: { not: { const: path }, description: The Baltimore table ships with Clearwood }
      - if: { properties: { kind: { const: croatia } } }
        else:
          propertyNames: { not: { const: date }, description: Only Croatia takes this key }
