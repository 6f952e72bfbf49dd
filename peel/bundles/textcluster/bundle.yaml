# K-means on the TF-IDF vectors of 11,439 documents, as a cluster scales up and out.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: textcluster

variables:
  rows: 11_439
  clusters: 500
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
  documents: {generate: textcluster, rows: "${rows}", seed: 1, name: documents.jsonl}

experiments:
  textcluster:
    system: sluice
    job: textcluster --input ${data.documents} --k ${clusters} --output ${output}
    records: ${rows}
    check: {keys: 1}

suites:
  quick:
    experiments: [textcluster]
    variables: {rows: 4000, clusters: 50, window: 3s}
    cross: {workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [textcluster]
    cross: {workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
