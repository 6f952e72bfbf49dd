# K-means on 60 million points with 64 centres, as a cluster scales up and out.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: kmeans

variables:
  rows: 60_000_000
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
  points: {generate: kmeans, rows: "${rows}", seed: 1, name: points.csv}

experiments:
  kmeans:
    system: sluice
    job: kmeans --input ${data.points} --k 64 --iterations 10 --output ${output}
    records: ${rows}
    check: {keys: 1}

suites:
  quick:
    experiments: [kmeans]
    variables: {rows: 4_000_000, window: 3s}
    cross: {workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [kmeans]
    cross: {workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
