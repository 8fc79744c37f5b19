# Every field is described in docs/pipelines.md.
format_version: 1
name: comments
kind: comment

topics:
  input: comments
  labels: labels
  dead_letters: dead-letters

stream:
  batch_items: 128
  batch_wait_ms: 2

# Where your records keep each field, if not under its own name: {text: body.html, id: comment_id}
fields: {}

model: default

# Each task uses the thresholds fitted with the model. `tamis calibrate` writes a copy of this
# file with thresholds fitted to your own traffic.
tasks:
  authorship: {min_words: 20, queue: authorship}
  emotion: {}
  sentiment: {queue: sentiment}
  toxicity: {queue: toxicity}

review:
  queues:
    toxicity: {cap: 10000, longest_wait_seconds: 86400, audit_share: 0.002}
    authorship: {cap: 10000, longest_wait_seconds: 86400, audit_share: 0.002, hide_scores: true}
    sentiment: {cap: 10000, longest_wait_seconds: 86400}
