apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  DOMAIN: shop.example
  LOG_LEVEL: info
