# A trial of a teacher that two CPU cores can afford, on emotion alone. docs/training.md has the result.
format_version: 1
name: teacher-trial
base: sentence-transformers/all-MiniLM-L6-v2
layers: 3
ngrams: false
learning_rate: 3.0e-4

teacher:
  base: FacebookAI/roberta-base
  learning_rate: 4.0e-5
  batch_tokens: 1024
  stages:
    - {tokens: 800000, tasks: {emotion: 1}}

stages:
  - {tokens: 1500000, passes: 3, tasks: {emotion: 1}}

tasks:
  emotion:
    balance: 0.35
    train:
      - {path: ../../../shared/data/emotion/goemotions.train.jsonl.gz}
    dev:
      - {path: ../../../shared/data/emotion/goemotions.dev.jsonl.gz}
