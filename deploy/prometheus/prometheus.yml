global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [toolnines.rules.yaml]

scrape_configs:
  - job_name: toolnines
    authorization: { credentials_file: /run/secrets/toolnines_read_token }
    dns_sd_configs:
      - { names: [toolnines], type: A, port: 4318 }
