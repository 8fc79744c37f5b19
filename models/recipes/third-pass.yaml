# The third of the default model's four passes: a teacher for emotion.
format_version: 1
name: tamis-third-pass
base: build/second-pass
ngrams: false
dropout: 0.1
learning_rate: 2.0e-4
start_share: 0.5
comment_share: 0.66

teacher:
  base: FacebookAI/roberta-base
  learning_rate: 4.0e-5
  batch_tokens: 1024
  stages:
    - {tokens: 850000, tasks: {emotion: 1}}

stages:
  - {tokens: 6000000, passes: 2, tasks: {emotion: 29, authorship: 25, sentiment: 14, toxicity: 32}}

tasks: tasks.yaml
