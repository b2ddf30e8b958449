# Every key of this release's policy file, and every kind of rule.
mode: observe
branches: [main, "release/*"]
threshold: 20
lines: 500
deletions: 5
scratch: [/tmp/]
generated: ["*.lock", "!keep.lock"]
protected: [/deploy/]
hash_all: true
approvers: [maintainer, acme/security, "role:write", "role:maintain", "role:admin"]
approvals: 2
self_approval: passkey
passkey: true
min_review: 90s
timeout: 12h
approval_ttl: 3d
rules:
  - name: network
    paths: [/deploy/network/]
    kind: egress
    approvers: [acme/security]
    approvals: 1
  - {name: site, paths: [/site/], kind: publish}
  - {name: roles, paths: [/roles/], kind: privilege}
  - {name: secrets, paths: [/secrets/], kind: declassify}
agents:
  - login: docs-agent
    paths: [/docs/]
    budget: {files: 25, per: 30m}
    until: 2027-03-01
