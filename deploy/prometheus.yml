# Scrapes a cluster and an embedded run on this machine. Set the addresses and the token's file.
#
# Off loopback Sluice speaks only TLS. There, use the advertised hosts, make the url https, and
# uncomment each scheme and tls_config. certificate.pem is a copy of the one in the JobManager's folder.
global:
  scrape_interval: 15s

scrape_configs:
  # The jobs' metrics are here. With high availability, list every JobManager.
  - job_name: sluice-jobmanager
    authorization: {type: Bearer, credentials_file: /etc/sluice/token}
    # scheme: https
    # tls_config: {ca_file: /etc/sluice/certificate.pem}
    static_configs:
      - targets: ["127.0.0.1:7470"]

  - job_name: sluice-taskmanager
    authorization: {type: Bearer, credentials_file: /etc/sluice/token}
    # scheme: https
    # tls_config: {ca_file: /etc/sluice/certificate.pem}
    http_sd_configs:
      # With high availability, repeat this for every JobManager.
      - url: http://127.0.0.1:7470/targets
        refresh_interval: 15s
        # Prometheus 2.42 has no default for the type here.
        authorization: {type: Bearer, credentials_file: /etc/sluice/token}
        # tls_config: {ca_file: /etc/sluice/certificate.pem}

  # A job that was started with --ui :7471.
  - job_name: sluice-embedded
    authorization: {type: Bearer, credentials_file: /etc/sluice/token}
    # scheme: https
    # tls_config: {ca_file: /etc/sluice/certificate.pem}
    static_configs:
      - targets: ["127.0.0.1:7471"]
