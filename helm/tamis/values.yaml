# docs/deploy.md is the guide, and examples/ has a short file for each way to run.

# Required. No image is published: build deploy/Dockerfile and push it.
# The default model is in this image, so give each build a tag of its own.
image:
  repository: ""
  tag: ""  # By default, the chart's appVersion.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Where the model runs: triton-gpu, triton-cpu, triton-external or in-process.
engine: triton-gpu

kafka:
  servers: []  # Required: host:port of one or more brokers.
  tls:
    enabled: false  # Naming a Secret below enables it too.
    caSecret: ""  # Without it, the public authorities are trusted.
    caKey: ca.crt
    clientSecret: ""  # For mutual TLS.
    certKey: tls.crt
    keyKey: tls.key
  sasl:
    mechanism: ""  # PLAIN (with TLS), SCRAM-SHA-256 or SCRAM-SHA-512.
    existingSecret: ""
    username: ""  # If empty, it is read from the Secret.
    usernameKey: username
    passwordKey: password

# Before each install and upgrade, a job checks the pipelines and creates the topics that are missing.
topics:
  create: true
  partitions: 6  # The most workers that can share a topic.
  replicas: 0  # 0: three, or one for each broker if there are fewer.

# Each key is a pipeline's name, and its value is as in docs/pipelines.md. Your values are merged
# into these: `articles: null` removes a pipeline, and `tasks: {emotion: null}` a task.
pipelines:
  comments:
    kind: comment
    topics:
      input: comments
      labels: labels
      dead_letters: dead-letters
    stream:
      batch_items: 128
      batch_wait_ms: 2
    fields: {}
    model: default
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
  articles:
    kind: article
    topics:
      input: articles
      labels: labels
      dead_letters: dead-letters
    stream:
      batch_items: 8
      batch_wait_ms: 50
    fields: {}
    model: default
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

# Whole files, which replace the pipeline of the same name: --set-file pipelineFiles.comments=calibrated.yaml
pipelineFiles: {}

# Models of your own. Each is at /models/NAME in the pods whose pipelines name it.
# A new version needs a new name or a new image tag: files that change in place are not noticed.
models: {}
#  site-1: {volume: {persistentVolumeClaim: {claimName: models}}, subPath: site-1}
#  site-2: {image: {repository: registry.example.com/site-model, tag: "2"}}

# Any other TAMIS_* variable that is no secret, such as TAMIS_LOG_LEVEL or TAMIS_CHAT_URL.
settings: {}
# For workers, the server and the jobs. Secrets such as TAMIS_CHAT_API_KEY go here, with valueFrom.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# worker, shadow, server, triton and redis each take podAnnotations, podLabels, nodeSelector, tolerations,
# affinity, topologySpreadConstraints and priorityClassName too. Jobs take the server's nodeSelector
# and tolerations.
# The figures behind `resources` are in docs/sizing.md.
worker:
  replicas: 2
  threads: 1  # Cores for the in-process engine.
  drainSeconds: 20  # The grace period is ten seconds longer.
  stuckSeconds: 300  # No progress for so long, with nothing down, fails the liveness probe.
  resources:
    requests: {cpu: 500m, memory: 384Mi}
    limits: {memory: 768Mi}
  # Needs KEDA 2.12 or later. It adds no worker beyond the number of partitions.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    lagPerReplica: 2000

# Candidates on live traffic: see docs/deploy.md. They run in their own pods, with the engine
# in process. Each entry of `pipelines` is merged into the live pipeline of that name.
shadow:
  pipelines: {}
  pipelineFiles: {}
  replicas: 1
  threads: 1
  resources:
    requests: {cpu: 500m, memory: 384Mi}
    limits: {memory: 768Mi}

server:
  replicas: 2
  # By default the server scores in process, so that the API answers while Triton restarts.
  useTriton: false
  threads: 1
  # A Secret with the password of the account `admin`, which is created unless it exists.
  adminSecret: ""
  adminPasswordKey: password
  service:
    type: ClusterIP
    port: 80
    annotations: {}
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 768Mi}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""  # Empty: the controller's own certificate.
  annotations: {}

triton:
  # Required for triton-gpu and triton-cpu: build deploy/triton.Dockerfile and push it.
  image:
    repository: ""
    tag: ""
    digest: ""
    pullPolicy: IfNotPresent
  replicas: 1
  threads: 1  # For each of a model's two instances.
  # Workers reconnect this often, and look for new replicas when they do.
  connectionSeconds: 60
  # An upgrade needs room for one more pod. With no spare GPU, swap these two figures.
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  runtimeClassName: ""
  cpuResources:
    requests: {cpu: "2", memory: 512Mi}
    limits: {memory: 1Gi}
  # Not measured: an allowance for two processes with torch and CUDA.
  gpuResources:
    requests: {cpu: "2", memory: 6Gi}
    limits: {memory: 8Gi, nvidia.com/gpu: 1}
  external:
    url: ""  # host:port for gRPC. Calls are spread over all addresses of the host.
    tls:
      enabled: false
      caSecret: ""
      caKey: ca.crt
      clientSecret: ""
      certKey: tls.crt
      keyKey: tls.key

redis:
  # With an address, your Redis 7 or Valkey is used. Without, the chart runs one.
  external:
    url: ""  # redis://host:6379/0, or rediss:// for TLS.
    username: ""
    tls:
      caSecret: ""
      caKey: ca.crt
      clientSecret: ""
      certKey: tls.crt
      keyKey: tls.key
  # The password of either. Otherwise the bundled one gets a random password that upgrades keep.
  # Tools that render with `helm template`, such as Argo CD, cannot keep it: name a Secret there.
  existingSecret: ""
  passwordKey: password
  image:
    repository: redis
    tag: 7.2-alpine
    digest: ""
    pullPolicy: IfNotPresent
  # When it is full, workers wait. Keep the limit below at twice this: rewriting the log forks the process.
  maxmemory: 1gb
  # Kubernetes fixes these at the first install. To grow later, edit the claim itself.
  storage: {size: 8Gi, className: ""}
  resources:
    requests: {cpu: 100m, memory: 1280Mi}
    limits: {memory: 2Gi}

# Triton and the bundled Redis admit only this release's pods. The lists are NetworkPolicy peers.
networkPolicy:
  enabled: true
  serverFrom: []  # Empty: anyone may reach the console and API, which ask for a login.
  metricsFrom: []  # Empty: anyone may read the workers' metrics, and nobody Triton's.

# A node drain takes one pod at a time of the workers, the server and Triton.
disruptionBudgets: true

# The first two need the Prometheus Operator, and the labels that your Prometheus selects.
serviceMonitor: {enabled: false, interval: 30s, labels: {}}
prometheusRule: {enabled: false, labels: {}}
# A ConfigMap for Grafana's sidecar.
dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
serviceAccountName: ""  # No pod uses the Kubernetes API, or gets a token.
fullnameOverride: ""
commonLabels: {}
