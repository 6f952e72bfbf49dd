# Logistic regression on 80,000 rows of 82 features, as a cluster scales up and out.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: logreg

variables:
  rows: 80_000
  iterations: 200
  window: 10s

systems:
  # A TaskManager for each worker, pinned to a core for each slot. They are on this machine until hosts names a group.
  sluice:
    kind: sluice
    lifespan: experiment
    workers: ${workers}
    slots: ${slots}
    memory: 50%

data:
  rows: {generate: logreg, rows: "${rows}", seed: 1, name: train.csv}

experiments:
  logreg:
    system: sluice
    job: logreg --input ${data.rows} --iterations ${iterations} --output ${output}
    records: ${rows}
    check: {keys: 1}

suites:
  quick:
    experiments: [logreg]
    variables: {iterations: 50, window: 3s}
    cross: {workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [logreg]
    cross: {workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
