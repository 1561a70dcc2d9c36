apiVersion: v1
items:
- apiVersion: v1
  binaryData:
    history.json.gz: H4sIAAAAAAAE/6TPMU+DQBjG8d2P8cxXc9wB1XcrotjWmDbSWGscrsfbhljAcIcL4bsbEl2Murg92/P/PffwZcUgKKniSaAmWuYypEBTcHkeSr2DQOe4BcGWEKjYOXNkEA5l6zwE6q7acwsKBMoChMjKcB/LvTEQeDetA/Xw5giCwiDQdN421XjpOmuZCy4gcChP7EAI1YVhFWuOIWCb2nPtQT3cqfGgQODNtN5hXL555RqEZPOwWIbzXZplq2SWLmbrZbbNbpOnGwyD6P8CRnK6+xXo2Db12PYlVJ9CM+XImEIXAb4LNYb/CdVPwuu77TpfLPNE55todZXH6Wyup8ljeo9heDn7CAAA//8Oj3LFxQEAAA==
    record.json.gz: H4sIAAAAAAAE/4SQu27YMAxF937GnSVAsh6xtHbu1DHIoAfpqnXswHK8GP73wk0DZAmykpcHh/fERjOlTh3x8cSSnqm/pEKI74sK8W+MiP5rfYHARkfrbV0Qh+tJYM2/qexv93/aUhHxfV24TT/Snf4CSfvelqlD4KDtjYpDQ+C13aTMxVh2LG0dHqRNxsgxuCrV4DSbPGgX7vBzWhpT3xFBbMPgx2A4jYprggA3mmtHBDMrXbXK2Q2eTMElznfnn1Q22v8/+3kH8zq15TNb78YSvLbSWBWkdcHJrMnI6rUL2dox1Nvng61S5MmrlIoyJXv+aGuCfajKq1A4FacG3G3zTLQjPuK140ngSFtHPLGnCREG1/XtbwAAAP//TbbCn9MBAAA=
  data:
    cluster: us
    suspension.v1.json: '{"user":"ci","time":"2026-12-30T04:13:19Z","reason":"a fixture"}'
    version: "1"
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    labels:
      kubectl-fed.dev/record: shop
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:binaryData:
          .: {}
          f:history.json.gz: {}
          f:record.json.gz: {}
        f:data:
          .: {}
          f:cluster: {}
          f:suspension.v1.json: {}
          f:version: {}
        f:metadata:
          f:labels:
            .: {}
            f:kubectl-fed.dev/record: {}
      manager: kubectl-fed/shop.released
      operation: Update
      time: "2026-12-30T04:13:19Z"
    name: kubectl-fed.shop
    namespace: released
    resourceVersion: "679"
    uid: 46c4bc46-4526-4c9f-aff1-65c5af98aecd
- apiVersion: v1
  data:
    tag: "3"
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    labels:
      federation.kubectl-fed.dev/shop.released: owned
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:tag: {}
        f:metadata:
          f:labels:
            f:federation.kubectl-fed.dev/shop.released: {}
      manager: kubectl-fed/shop.released
      operation: Apply
      time: "2026-12-30T04:13:19Z"
    name: settings
    namespace: released
    resourceVersion: "677"
    uid: bfc34f5f-4d27-4a33-895d-0251f3b21591
- apiVersion: v1
  data:
    part: H4sIAAAAAAAE/7yUz27bPBDE799TCHPml+iPrTZ7LdDm0lyCpkAiHVbS2lYjk4JIOQ0EvXtBW7INJCkKBMjRJOidnfmNBmxq60z3DIpCBVP8ktJZ0MOA0mgn2oEGcFvfSWdro0HYRVCo2LG/adnaJ9NVINzr+/7+29f65ufd9Y/kpsOo8FjrCoRbKTtxUNiK4/mp5q2A0Jh1raH2P23LpT/rpBG2UmEcR/WPShyvQYjPpn4xelWvv3OLVwdbca7Wa/uO2dN6bw1irY1jVxttvVcbabYXdnO5MeYRhLaT/ytpxInXPLmx4k6epGn+IipXKJveOukOOU0v+zcXUehkV0/pLctwUaRhwQyFVd2IBWERf2aJ00RSKOy428vdcdP72+HcWivOr3I0ezxnJlRR7oftwzuJe5HqIWwQ7Mb4cE7yIoVat70nEFXxKS0STpOkiEoO46tqEUahpGlVxbIMuZQkXchqUUq8LOQqjTgOkzTmolglsqqWUDC9a3u3p3lyqdxw5y6dbNuGndjLCfiLZ956z538diCceKdgF2Xa50zB7Z7iTM8QUzD4f6Vgj/CYaU82BcPcCQqyF6XIMGY60/BY+8egd0k6kveKqpnvkzDHa68p/gARmQ4Cvx8FM9H+5KwQFAznfaCgPdZhcihXONTj2pjHA02nXObvkE8G9LENzBV8hS3oIc7HfMzH//4EAAD//6L26udHBQAA
    token: QlVTSks0SVpER0dQQkFESkFRS0dYR0hCWUY=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:part: {}
          f:token: {}
        f:type: {}
      manager: kubectl-fed/shop.released
      operation: Apply
      time: "2026-12-30T04:13:19Z"
    name: kubectl-fed.shop.history.1-1
    namespace: released
    resourceVersion: "669"
    uid: 38a34fdd-9c00-47a3-bdc8-827160c3fc83
  type: kubectl-fed.dev/history.v1
- apiVersion: v1
  data:
    part: H4sIAAAAAAAE/7yUz26bTBTF999ToLOeL+GfcT3bSk02zSZqKiWwuMDFpsYziBmcRoh3r8aG2FLiqlKkLAHN3HPP+R0GbGpjdfcCGfgCOv/FhTWQTwMKrSwrCzmA2vqBO1NrBYl9AIGSLLkvLRnzrLsSEo/qsX+8+Vbf/Xy4/RHddRgFtrUqIXHPRccWAju2NB9VtGNINHpdK4jDo2mpcO86bpgMlxjHUfyjEktrSERnU79qVdXr79Ti3cGGra3V2nxg9rTepUGklLZka62M82rDze7KbK43Wm8h0Xb8f8kNW3aaJzcq6viZm+YvojKBoumN5e6Y03Syv7iIQMf7ekqPlrwgKqPSpVjVDRtIxOEX4jCJOIHAntzFA/bU9O7rcG6tYetWeTV7PGfGF0Hmhh3CO4l7k+oxbEiYjXbhnOSFArVqe0cglhQskzgqiyj0VzGXiV/E5C+SKixyKqPVqqIkiHkZxsUqjzlZhoFPhZ8vwkUVx3kOAd3btrcHmieXig119tryrm3IsrmegL96oZ3z3PJvC4kT79LbB6lyOUvv/kBxqmaIpTe4W6V3QHhMlSNbesPcCemlb0qRYkxVquCwdochPyTplbx3VM18n4RZWjtN0SeISJXnuf2kNxPt3pwVQnrDeR+k177WYXIoE9iR2XIJ+YRqr0rKF3xzb7bIBI7FudV6e+TslNj8h3KZQX5uNzMBV24nKczc06UFxmz8708AAAD//wNQLm57BQAA
    token: RUxYUVRKS1RCM1RVNVBDVDZEQUkzN0JXRE4=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:part: {}
          f:token: {}
        f:type: {}
      manager: kubectl-fed/shop.released
      operation: Apply
      time: "2026-12-30T04:13:19Z"
    name: kubectl-fed.shop.history.2-1
    namespace: released
    resourceVersion: "675"
    uid: 75233ac7-1b54-4dc0-87b4-c9874e58b1cb
  type: kubectl-fed.dev/history.v1
- apiVersion: v1
  data:
    release.json.gz: H4sIAAAAAAAA/7zSP2/bMBAF8L2fQngzG+ufZZhrgSZLswRNAUceTuLJYiWRAkk7LQR990KJHQdoxyIjHwjyd7g3wdDAfqSaIeG4Z/KsIF5iSPjWjhBwfNJeWwOZCmgzHoOHxIaSTZFnqs7SeJuzKuI6p3hdNGldkcq224aKJOdNmtfbKudikyYx1XG1TtdNnlcVBOwxjMcA+TRdfqxbcmEVeBh7CuxXtvrJdfA3v2noIRD4V4AEjfqR3UKS0SkpTaeNktED145DaQYOpCiQjKblVRn19qDNXJpzOJL3z9YpGZXYmd1xd/tV3/94vPue3bsSc2lKg1n8F9IXaxp9+EbjP1SeQ9Dm4K+wQIfFlH0AojRR9MpoyPEz9/2SkDE2UNDWeBlNLffDjW9XrbWdjEbHnxX3HPiM2wsM5DtWkE9oTkZRtebbB99hL/B6887azr+s9yqDxCmBwGKDxBsOAhcd5IR3lOX43gKJKwbzW1svk5z7+1et53k/f/oTAAD//zwyHXTzAgAA
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release.json.gz: {}
        f:type: {}
      manager: kubectl-fed/shop.released
      operation: Apply
      time: "2026-12-30T04:13:19Z"
    name: kubectl-fed.shop.shop.6dae7e47
    namespace: released
    resourceVersion: "676"
    uid: 7e33ba92-8d55-4e9a-9a7c-83e2694afc79
  type: kubectl-fed.dev/release.v1
- apiVersion: v1
  data:
    password: ZnZuZGFiNWVHU3Nr
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-30T04:13:19Z"
    labels:
      federation.kubectl-fed.dev/shop.released: owned
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:labels:
            f:federation.kubectl-fed.dev/shop.released: {}
      manager: kubectl-fed/shop.released
      operation: Apply
      time: "2026-12-30T04:13:19Z"
    name: login
    namespace: released
    resourceVersion: "672"
    uid: 658c9614-3409-4595-b1e3-d6159b4489da
  type: Opaque
kind: List
metadata:
  resourceVersion: ""
