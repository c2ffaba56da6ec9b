# Everyday work, from which three weeks of history are drawn. $n is a number that no other case has.
# A sound case gets the `sound` evidence and an unsound one the other; reviewers and people then say `for` or `against`.
refund:
  share: 5
  from: support-agent
  signal:
    domain: payments
    subject: "order:$n"
    statement: Refund $amount.00 EUR on order $n, which never arrived
    effects: [{action: refund, target: "order:$n", params: {amount: $amount, currency: EUR}}]
  source: Courier tracking
  sound: Parcel $n was declared lost after $days days without a scan.
  unsound: Parcel $n was handed over at the door and signed for.
  for: The courier's own record accounts for the missing parcel.
  against: The courier's record does not show a lost parcel.
note:
  share: 5
  from: support-agent
  signal:
    domain: payments
    subject: "order:$n"
    statement: Note on order $n that the customer accepted a later delivery
    effects: [{action: add_note, target: "order:$n", params: {text: Customer accepted a later delivery.}}]
  source: Support chat
  sound: "Customer: Another $days days is fine, as long as it comes in one box."
  unsound: "Customer: I cannot wait another $days days. What are my options?"
  for: The customer's reply reads as consent to the delay.
  against: The customer has not clearly agreed to wait.
tag:
  share: 7
  from: taxonomy-bot
  signal:
    domain: newsroom
    subject: "article:$n"
    statement: File article $n under “$topic”
    effects: [{action: set_tag, target: "article:$n", params: {topic: $topic}}]
  source: Article text
  sound: The headline and $days of its paragraphs deal with $topic.
  unsound: The article mentions $topic once, in a quotation near the end.
  for: The topic is what the article is about.
  against: The topic is only mentioned in passing.
cache:
  share: 3
  from: on-call-agent
  signal:
    domain: operations
    subject: "cache:$service-$n"
    statement: Clear shard $n of the $service cache, which serves stale entries
    effects: [{action: clear_cache, target: "cache:$service-$n"}]
  source: Cache metrics
  sound: Of the sampled entries, $days% are older than their time to live.
  unsound: No sampled entry is older than its time to live. The origin returns the same values.
  for: The sample points to expired entries being served.
  against: The cache agrees with its origin, so clearing it would change nothing.
restart:
  share: 2
  from: on-call-agent
  signal:
    domain: operations
    subject: "instance:$service-$n"
    statement: Restart $service instance $n to free its memory
    effects: [{action: restart_service, target: "instance:$service-$n"}]
  source: Memory metrics
  sound: Memory has risen for $days hours under flat traffic and stands at 94%.
  unsound: Memory peaked at 91% during the nightly export and has fallen to 58%.
  for: Memory is high enough to put the instance at risk.
  against: The load explains the memory, and a restart would drop requests.
reading:
  share: 1
  from: feed-reader
  signal:
    domain: regulations
    subject: "notice:$n"
    statement: Notice $n on $topic is already in force
  source: Official gazette
  sound: Notice $n takes effect on the day after its publication.
  unsound: Notice $n is a draft, open for comment for $days more days.
  for: The gazette gives a start date that has passed.
  against: The gazette does not show that the notice has taken effect.
topic:
  share: 0
  from: taxonomy-bot
  signal:
    domain: newsroom
    type: topic
    subject: "article:$n"
    statement: List article $n on the draft page for “$topic”
    effects: [{action: set_tag, target: "article:$n", params: {page: $topic}}]
  source: Article text
  sound: The headline and $days of its paragraphs deal with $topic.
  for: The topic is what the article is about.
  against: One source is not enough to show what an article is about.
capacity:
  share: 0
  from: on-call-agent
  signal:
    domain: operations
    type: capacity
    subject: "cache:$service-$n"
    statement: Clear shard $n of the $service cache, which is full
    effects: [{action: clear_cache, target: "cache:$service-$n"}]
  source: Cache metrics
  sound: The shard has been at its size limit for $days hours and is refusing writes.
  for: A full shard that refuses writes is safe to empty.
