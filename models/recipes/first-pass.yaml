# The first of the default model's four passes: six layers teach three.
# Sources marked non-commercial are left out, and no test or unseen split is read.
format_version: 1
name: tamis-first-pass
base: sentence-transformers/all-MiniLM-L6-v2
layers: 3
ngrams: false
learning_rate: 1.2e-4
comment_share: 0.72

stages:
  - {tokens: 400000, tasks: {emotion: 1}}
  - {tokens: 2600000, tasks: {sentiment: 45, emotion: 18, toxicity: 37}}
  - {tokens: 8500000, tasks: {authorship: 57, sentiment: 17, emotion: 10, toxicity: 16}}

tasks:
  authorship:
    skip:
      lang: [zh, es, pt]
      # Typos and garble as marks of a machine would teach the model to accuse hasty and foreign writers.
      operation: [polish, deepwordbug-*, textbugger-*, textfooler-*, back-translation-*, decoherence-*]
      generator: [rnn, markov-or-other, gpt2, gpt2-xl, gpt-neo-2.7b, opt-2.7b]
    train:
      - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, weight: 3, only: {label: [machine]}}
      - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, weight: 4, only: {label: [human], group: [nyt-*]}}
      - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, weight: 4, only: {label: [human]}, skip: {group: [nyt-*]}}
      - {path: ../data/comments-nyt.jsonl, weight: 4}
      - {path: ../data/comments-reddit-news.jsonl, weight: 2.5}
      - {path: ../data/comments-reddit-worldnews.jsonl, weight: 2.5}
      - {path: ../data/comments-personas.jsonl, weight: 3.5}
      - {path: ../data/comments-replies.jsonl, weight: 3}
      - {path: ../data/machine-texts.jsonl, weight: 2}
      - {path: ../../../shared/data/authorship/realec.train.jsonl.gz, weight: 3}
      - {path: ../../../shared/data/authorship/reddit-l2-flair.train.jsonl.gz, weight: 2}
      - {path: ../../../shared/data/authorship/aita-en.train.jsonl.gz, weight: 0.8}
      - {path: ../../../shared/data/authorship/adadetect.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/argugpt.train.jsonl.gz, weight: 1.5}
      - {path: ../../../shared/data/authorship/biscope.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/detectrl.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/evobench.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/f3.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/authorship/fast-detectgpt.train.jsonl.gz, weight: 0.6}
      - {path: ../../../shared/data/authorship/glimpse.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/imbd.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/authorship/l2d.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/authorship/l2r.train.jsonl.gz, weight: 0.8}
      - {path: ../../../shared/data/authorship/llmfake.train.jsonl.gz}
      - {path: ../../../shared/data/authorship/mixset-apt.train.jsonl.gz, weight: 0.5}
      - {path: ../../../shared/data/authorship/raidar.train.jsonl.gz, weight: 0.6}
      - {path: ../../../shared/data/authorship/showerthoughts.train.jsonl.gz, weight: 0.3}
      - {path: ../../../shared/data/authorship/syndisco.train.jsonl.gz, weight: 0.8}
      - {path: ../../../shared/data/authorship/tweepfake.train.jsonl.gz, weight: 0.2}
      - {path: ../../../shared/data/authorship/wvg-reddit.train.jsonl.gz, weight: 0.7}
    dev:
      - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, weight: 3, only: {label: [human]}, limit: 1500}
      - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, weight: 7, only: {label: [machine]}}

  emotion:
    balance: 0.35
    train:
      - {path: ../../../shared/data/emotion/goemotions.train.jsonl.gz}
      - {path: ../../../shared/data/emotion/goodnewseveryone.train.jsonl.gz, weight: 0.5}
    dev:
      - {path: ../../../shared/data/emotion/goemotions.dev.jsonl.gz, limit: 3000}
      - {path: ../../../shared/data/emotion/goodnewseveryone.dev.jsonl.gz, weight: 0.5}

  sentiment:
    balance: 0.7
    train:
      - {path: ../../../shared/data/sentiment/tweeteval.train.jsonl.gz, weight: 1.8}
      - {path: ../../../shared/data/sentiment/amazon5.train.jsonl.gz, weight: 0.9}
      - {path: ../../../shared/data/sentiment/cebab.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/sentiment/sst.train.jsonl.gz, weight: 0.5}
      - {path: ../../../shared/data/sentiment/newsmtsc.train.jsonl.gz, weight: 0.4}
      - {path: ../../../shared/data/sentiment/nyt-editorial.train.jsonl.gz, weight: 0.6}
    dev:
      - {path: ../../../shared/data/sentiment/tweeteval.dev.jsonl.gz, weight: 2}
      - {path: ../../../shared/data/sentiment/amazon5.dev.jsonl.gz, limit: 400}

  toxicity:
    balance: 0.2
    train:
      - {path: ../../../shared/data/toxicity/toxic-spans.train.jsonl.gz, weight: 2}
      - {path: ../../../shared/data/toxicity/davidson.train.jsonl.gz, weight: 0.35}
      - {path: ../../../shared/data/toxicity/dynahate.train.jsonl.gz, weight: 2}
      - {path: ../../../shared/data/toxicity/edos.train.jsonl.gz, weight: 0.6}
      - {path: ../../../shared/data/toxicity/ethos.train.jsonl.gz, weight: 1.2}
      - {path: ../../../shared/data/toxicity/stormfront.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/toxicity/surge.train.jsonl.gz, weight: 1.2}
      - {path: ../../../shared/data/toxicity/tweeteval-offensive.train.jsonl.gz, weight: 1}
      - {path: ../../../shared/data/toxicity/wiki-cat.train.jsonl.gz, weight: 0.7}
      - {path: ../../../shared/data/toxicity/wiki-identity.train.jsonl.gz, weight: 0.7}
      - {path: ../data/harmless-mentions.jsonl, weight: 2}
      # No source has ordinary news comments, without which all talk of politics would look toxic.
      - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, weight: 2.5, only: {label: [human]}, limit: 5000, labelled_by: {model: unitary/toxic-bert, its_class: toxic}}
    dev:
      - {path: ../../../shared/data/toxicity/toxic-spans.dev.jsonl.gz, limit: 400}
      - {path: ../../../shared/data/toxicity/dynahate.dev.jsonl.gz, limit: 400}
