# SupportPilot. `tallygate demo` replaces the model and the address, and adds `providers` and `models`.

tenants:
  shop:
    monthly_budget: 5
    hourly_fraction: 1
    policy: refunds.cedar
    knowledge:
      sources: {refund-policy.md: {trust: high}, "*": {}}
    memory: {}

    agents:
      supportpilot:
        model: scripted
        public_input: true  # a ticket is untrusted, and vouches for nothing
        max_turns: 10
        instructions: >
          You answer a shop's support tickets. Refund only what the published refund policy covers,
          and only the refundable amount on the invoice. Answer the customer in two sentences.
        steps:
          - name: look
            instructions: Look up the customer, their invoices, the refund policy and your notes on them.
            tools: [billing/get_customer, billing/list_invoices, knowledge/search, memory/recall]
            until: [billing/list_invoices, knowledge/search]
          - name: resolve
            instructions: Make a refund that is due, and cite its clause. Remember what the customer asks you to.
            tools: [billing/create_refund, memory/remember]

    servers:
      billing:
        url: http://127.0.0.1:9000/mcp
        auth: {type: signed, audience: billing}  # a token for each call; the agent holds none
        tools:
          get_customer: {effect: read, returns: verified, bind: {customer: user}}
          list_invoices: {effect: read, returns: verified, bind: {customer: user}}
          get_order: {effect: read}    # these two are for the gateway's own look-ups,
          find_refund: {effect: read}  # and are in no step of the agent
          create_refund:
            effect: irreversible
            title: "Refund {amount} USD on order {order_id}"
            amount: {argument: amount, currency: USD}
            # A ticket vouches for no order. The look-up finds whose it is, and its owner may confirm it.
            targets: {order_id: id}
            evidence: citation
            resource:
              tool: get_order
              id: order_id
              owner: customer
              state: state
              states: [paid]
              version: version
              precondition: if_version
              facts: [paid, refundable, carrier, signed_for, returned_after_days]
            once: [order_id]
            idempotency: {argument: idempotency_key, deduplicates: true}
            reconcile: {tool: find_refund, arguments: {key: $key}, found: refund}
            final_state:
              tool: find_refund
              arguments: {key: $key}
              expect: {refund.order_id: $args.order_id, refund.amount: $args.amount}
            limits: {timeout: 1, retries: 2}
