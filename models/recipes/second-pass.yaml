# The second of the default model's four passes: narrower, on more data, and averaged.
format_version: 1
name: tamis-second-pass
base: build/first-pass
feed_forward: 1280
ngrams: false
dropout: 0.1
learning_rate: 2.0e-4
runs: 2
start_share: 0.35
comment_share: 0.66

stages:
  - {tokens: 9000000, tasks: {authorship: 42, sentiment: 21, emotion: 13, toxicity: 24}}

tasks: tasks.yaml
