apiVersion: v2
name: toolnines
description: Tool-call reliability for AI agent harnesses
type: application
version: 0.1.0
appVersion: 0.1.0
