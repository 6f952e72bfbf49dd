# For the systemd units. As it stands, it is a cluster of one machine, on loopback.
token-file: /etc/sluice/token
jobmanager:
  dir: /var/lib/sluice/jobmanager
  # listen: 0.0.0.0:7470
  # advertise: head.example
taskmanager:
  dir: /var/lib/sluice/taskmanager
  # jobmanager: head.example:7470
  # listen: 0.0.0.0:7471
  # advertise: node1.example
