# At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this file.
display_information:
  name: toolnines
  description: Alerts on the tool calls of your agent harness
  background_color: "#1f2933"
features:
  bot_user:
    display_name: toolnines
    always_online: false
oauth_config:
  scopes:
    bot:
      - chat:write
      # The picture of the rate.
      - files:write
      # To find a message whose answer was lost, so that it is not posted twice. In public and in private channels.
      - channels:history
      - groups:history
settings:
  interactivity:
    is_enabled: true
    # If Slack can reach the service, you may give its address here and turn Socket Mode off.
    # request_url: https://toolnines.example.com/webhooks/slack
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
