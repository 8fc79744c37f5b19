# The data of the default model's passes after the first; docs/training.md describes the fields.
# Sources marked non-commercial are left out, and no test or unseen split is read.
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
    - {path: ../data/comments-nyt.jsonl, weight: 2}
    - {path: ../data/comments-reddit-news.jsonl, weight: 1.5}
    - {path: ../data/comments-reddit-worldnews.jsonl, weight: 1.5}
    - {path: ../data/comments-personas.jsonl, weight: 2}
    - {path: ../data/comments-replies.jsonl, weight: 1.5}
    - {path: ../data/comments-short.jsonl, weight: 3}
    - {path: ../data/comments-voices.jsonl, weight: 3.5}
    - {path: ../data/comments-readers.jsonl, weight: 2.5}
    - {path: ../data/comments-forum.jsonl, weight: 3}
    - {path: ../data/comments-debate.jsonl, weight: 3}
    - {path: ../data/comments-everyday.jsonl, weight: 2.5}
    - {path: ../data/reviews-and-answers.jsonl, weight: 1.5}
    - {path: ../data/machine-texts.jsonl, weight: 2}
    - {path: ../../../shared/data/authorship/realec.train.jsonl.gz, weight: 3}
    - {path: ../../../shared/data/authorship/reddit-l2-flair.train.jsonl.gz, weight: 2}
    - {path: ../../../shared/data/authorship/aita-en.train.jsonl.gz, weight: 1.3}
    # People on other sites and in later years, so that a newer topic is no sign of a machine.
    - {path: ../../../shared/data/toxicity/toxic-spans.train.jsonl.gz, weight: 1.3, presume: human}
    - {path: ../../../shared/data/toxicity/wiki-cat.train.jsonl.gz, weight: 0.4, presume: human}
    - {path: ../../../shared/data/sentiment/amazon5.train.jsonl.gz, weight: 0.6, presume: human}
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
    - {path: ../../../shared/data/authorship/raidar.train.jsonl.gz, weight: 0.9}
    - {path: ../../../shared/data/authorship/showerthoughts.train.jsonl.gz, weight: 0.3}
    - {path: ../../../shared/data/authorship/syndisco.train.jsonl.gz, weight: 1}
    - {path: ../../../shared/data/authorship/tweepfake.train.jsonl.gz, weight: 0.2}
    - {path: ../../../shared/data/authorship/wvg-reddit.train.jsonl.gz, weight: 0.9}
  dev:
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, weight: 3, only: {label: [human]}, limit: 1500}
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, weight: 7, only: {label: [machine]}}
    - {path: ../../../shared/data/authorship/realec.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/reddit-l2-flair.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/aita-en.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/argugpt.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/biscope.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/detectrl.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/evobench.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/glimpse.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/l2r.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/llmfake.dev.jsonl.gz, limit: 200}
    - {path: ../../../shared/data/authorship/syndisco.dev.jsonl.gz, limit: 200}
  traffic:
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human], group: [nyt-*]}}
  unsure_share: 0.055
  people:
    - rate: 0.01
      bands: [0, 50]
      sources:
        - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human]}}
    - rate: 0.01
      sources:
        - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human], group: [nyt-*]}}
    - rate: 0.02
      sources:
        - {path: ../../../shared/data/authorship/realec.dev.jsonl.gz}
        - {path: ../../../shared/data/authorship/reddit-l2-flair.dev.jsonl.gz}
    # The model knows those learners' sources, so they hardly test it. Careful, formal prose does.
    - rate: 0.01
      sources:
        - {path: ../../../shared/data/authorship/adadetect.dev.jsonl.gz, only: {label: [human]}}
        - {path: ../../../shared/data/authorship/biscope.dev.jsonl.gz, only: {label: [human]}}
        - {path: ../../../shared/data/authorship/l2r.dev.jsonl.gz, only: {label: [human]}}

emotion:
  balance: 0.35
  train:
    - {path: ../../../shared/data/emotion/goemotions.train.jsonl.gz}
    - {path: ../../../shared/data/emotion/goodnewseveryone.train.jsonl.gz, weight: 0.5, doubt: 0.25}
    - {path: ../data/headlines.jsonl, weight: 0.3, doubt: 0.2}
    - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, labels: ../data/model-labelled/news-comments.train.jsonl.gz, weight: 0.1, doubt: 0.1}
  dev:
    - {path: ../../../shared/data/emotion/goemotions.dev.jsonl.gz, limit: 3000}
    - {path: ../../../shared/data/emotion/goodnewseveryone.dev.jsonl.gz, weight: 0.5}
  traffic:
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human], group: [nyt-*]}, presume: neutral}
  unsure_share: 0.2

sentiment:
  balance: 0.8
  by_length: true
  train:
    - {path: ../../../shared/data/sentiment/tweeteval.train.jsonl.gz, weight: 1.8}
    # Three stars mostly mean a mixed review that leans one way, and not a neutral one.
    - {path: ../../../shared/data/sentiment/amazon5.train.jsonl.gz, weight: 0.6, skip: {label: [neutral]}}
    - {path: ../../../shared/data/sentiment/cebab.train.jsonl.gz, weight: 0.4, skip: {label: [neutral]}}
    - {path: ../../../shared/data/sentiment/sst.train.jsonl.gz, weight: 0.25}
    - {path: ../../../shared/data/sentiment/newsmtsc.train.jsonl.gz, weight: 0.25}
    - {path: ../../../shared/data/sentiment/nyt-editorial.train.jsonl.gz, weight: 0.3}
    - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, labels: ../data/model-labelled/news-comments.train.jsonl.gz, weight: 0.7}
    - {path: ../../../shared/data/toxicity/tweeteval-offensive.train.jsonl.gz, labels: ../data/model-labelled/tweeteval-offensive.train.jsonl.gz, weight: 0.7}
    - {path: ../../../shared/data/authorship/tweepfake.train.jsonl.gz, labels: ../data/model-labelled/tweepfake.train.jsonl.gz, weight: 0.5}
    - {path: ../../../shared/data/toxicity/toxic-spans.train.jsonl.gz, labels: ../data/model-labelled/toxic-spans.train.jsonl.gz, weight: 0.4}
    - {path: ../../../shared/data/authorship/biscope.train.jsonl.gz, labels: ../data/model-labelled/biscope.train.jsonl.gz, weight: 0.5}
    - {path: ../../../shared/data/authorship/detectrl.train.jsonl.gz, labels: ../data/model-labelled/detectrl.train.jsonl.gz, weight: 0.5}
    - {path: ../../../shared/data/authorship/adadetect.train.jsonl.gz, labels: ../data/model-labelled/adadetect.train.jsonl.gz, weight: 0.5}
  dev:
    - {path: ../../../shared/data/sentiment/tweeteval.dev.jsonl.gz, weight: 2}
    - {path: ../../../shared/data/sentiment/amazon5.dev.jsonl.gz, skip: {label: [neutral]}}
    - {path: ../../../shared/data/sentiment/cebab.dev.jsonl.gz, limit: 400, skip: {label: [neutral]}}
    - {path: ../../../shared/data/sentiment/nyt-editorial.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, labels: ../data/model-labelled/news-comments.dev.jsonl.gz, limit: 600}
  traffic:
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human]}, presume: neutral}
  unsure_share: 0.08

toxicity:
  balance: 0.2
  train:
    - {path: ../../../shared/data/toxicity/toxic-spans.train.jsonl.gz, weight: 1.4}
    - {path: ../../../shared/data/toxicity/davidson.train.jsonl.gz, weight: 0.25}
    - {path: ../../../shared/data/toxicity/dynahate.train.jsonl.gz, weight: 2.2}
    - {path: ../../../shared/data/toxicity/edos.train.jsonl.gz, weight: 0.6}
    - {path: ../../../shared/data/toxicity/ethos.train.jsonl.gz, weight: 1}
    - {path: ../../../shared/data/toxicity/stormfront.train.jsonl.gz, weight: 0.7}
    - {path: ../../../shared/data/toxicity/surge.train.jsonl.gz, weight: 1}
    - {path: ../../../shared/data/toxicity/tweeteval-offensive.train.jsonl.gz, weight: 0.7}
    - {path: ../../../shared/data/toxicity/wiki-cat.train.jsonl.gz, weight: 0.5}
    - {path: ../../../shared/data/toxicity/wiki-identity.train.jsonl.gz, weight: 0.6}
    - {path: ../data/harmless-mentions.jsonl, weight: 2}
    - path: ../data/stance-frames.jsonl
      weight: 2.5
      fill:
        people: [women, men, girls, mothers, Black people, white people, Asians, Latinos, Arabs, Africans, Mexicans,
          Indians, Chinese people, Poles, Roma, Native Americans, Jews, Muslims, Christians,
          Catholics, Hindus, Sikhs, atheists, gay people, gay men, lesbians, bisexuals,
          trans people, transgender women, disabled people, autistic people, deaf people,
          the mentally ill, old people, immigrants, refugees, migrants, foreigners, poor people,
          homeless people]
        person: [a woman, a man, a girl, a mother, a Black person, a white person, an Asian, a Latino, an Arab,
          an African, a Mexican, an Indian, a Chinese person, a Pole, a Roma, a Native American,
          a Jew, a Muslim, a Christian, a Catholic, a Hindu, a Sikh, an atheist, a gay person,
          a gay man, a lesbian, a bisexual, a trans person, a transgender woman,
          a disabled person, an autistic person, a deaf person, someone mentally ill, a pensioner,
          an immigrant, a refugee, a migrant, a foreigner, a poor person, a homeless person]
    # No source has ordinary news comments, without which all talk of politics would look toxic.
    - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, labels: ../data/model-labelled/news-comments.train.jsonl.gz, weight: 2}
    - {path: ../../../shared/data/toxicity/toxic-spans.train.jsonl.gz, labels: ../data/model-labelled/toxic-spans.train.jsonl.gz, weight: 2}
    # Civil talk of race, faith, sex and crime, whose words the other sources hold mostly in abuse.
    - {path: ../data/sensitive-subjects.jsonl, weight: 4}
    - {path: ../../../shared/data/authorship/news-comments.train.jsonl.gz, labels: ../data/model-labelled/news-comments.train.jsonl.gz, weight: 3, only: {group: [nyt-*]}}
    - {path: ../../../shared/data/authorship/syndisco.train.jsonl.gz, labels: ../data/model-labelled/syndisco.train.jsonl.gz, weight: 1.5}
    - {path: ../../../shared/data/authorship/aita-en.train.jsonl.gz, labels: ../data/model-labelled/aita-en.train.jsonl.gz}
    - {path: ../../../shared/data/authorship/wvg-reddit.train.jsonl.gz, labels: ../data/model-labelled/wvg-reddit.train.jsonl.gz}
    - {path: ../../../shared/data/authorship/evobench.train.jsonl.gz, labels: ../data/model-labelled/evobench.train.jsonl.gz}
    - {path: ../../../shared/data/authorship/llmfake.train.jsonl.gz, labels: ../data/model-labelled/llmfake.train.jsonl.gz}
  dev:
    - {path: ../../../shared/data/toxicity/toxic-spans.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/dynahate.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/ethos.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/surge.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/tweeteval-offensive.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/wiki-cat.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/toxicity/wiki-identity.dev.jsonl.gz, limit: 400}
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, labels: ../data/model-labelled/news-comments.dev.jsonl.gz, limit: 600}
    - {path: ../../../shared/data/toxicity/toxic-spans.dev.jsonl.gz, labels: ../data/model-labelled/toxic-spans.dev.jsonl.gz}
  traffic:
    - {path: ../../../shared/data/authorship/news-comments.dev.jsonl.gz, only: {label: [human], group: [nyt-*]}, presume: non_toxic}
  unsure_share: 0.03
