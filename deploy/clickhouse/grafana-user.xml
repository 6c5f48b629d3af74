<!-- For users.d. Grafana's plugin runs whatever SQL it is given, so its user can read the stable views and no more. -->
<clickhouse>
  <profiles>
    <grafana>
      <readonly>1</readonly>
      <!-- The plugin sets this on every query. -->
      <constraints>
        <max_execution_time><changeable_in_readonly/></max_execution_time>
      </constraints>
    </grafana>
  </profiles>
  <users>
    <grafana>
      <password from_env="CLICKHOUSE_GRAFANA_PASSWORD"/>
      <profile>grafana</profile>
      <networks><ip>::/0</ip></networks>
      <grants><query>GRANT SELECT ON toolnines.v1_*</query></grants>
    </grafana>
  </users>
</clickhouse>
