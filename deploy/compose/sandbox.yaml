# Lets bubblewrap start, at the price of the engine's own filters. See docs/deploy.md#the-sandbox-in-a-container.
x-sandbox: &sandbox
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

services:
  gateway-1: *sandbox
  gateway-2: *sandbox
  redteam: *sandbox
