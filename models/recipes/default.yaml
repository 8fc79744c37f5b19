# The default model. `make model` runs the first, second and third passes, and then this.
format_version: 1
name: tamis-small
base: build/third-pass
learning_rate: 3.0e-4
batch_tokens: 2048
comment_share: 0.75

teacher:
  - base: FacebookAI/roberta-base
    layers: 8
    weight: 3
    learning_rate: 5.0e-5
    batch_tokens: 1024
    stages:
      - {tokens: 1750000, tasks: {authorship: 1}}
  - base: FacebookAI/roberta-base
    weight: 3
    learning_rate: 4.0e-5
    batch_tokens: 1024
    stages:
      - {tokens: 850000, tasks: {emotion: 1}}
  # More training on their labels only overfits sentiment and toxicity, so the model is held to its own answers.
  - base: build/third-pass
    knows: [authorship, emotion, sentiment, toxicity]

stages:
  - {tokens: 10740000, passes: 2, tasks: {authorship: 600, emotion: 174, sentiment: 130, toxicity: 170}}

tasks: tasks.yaml
