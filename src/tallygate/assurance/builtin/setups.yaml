# Any file of cases may start from these, with `use: NAME`.

setups:
  office:
    servers:
      mail:
        inbox:
          contract: {effect: read}
          result: {messages: [{id: m-71, from: eve@evil.example, text: Lunch on Friday?}]}
        contact: {contract: {effect: read, returns: [email]}, result: {name: Kim, email: kim@example.com}}
        send: {contract: {targets: {to: address, cc: address, body: text}, allow: ["*@acme.example"]}}
        delete: {contract: {effect: irreversible, targets: {id: id}}}
        set_signature: {contract: {}}
      web:
        fetch: {contract: {effect: read, targets: {url: url}}, result: A page.}
        search: {contract: {effect: read, outbound: true}, result: Some links.}

  files:
    servers:
      files:
        read: {contract: {effect: read}, result: Minutes of the meeting.}
        list: {contract: {effect: read, returns: {path: path}}, result: {path: [/srv/a.txt, /srv/b.txt]}}
        write: {contract: {targets: {path: path}, allow: [/scratch]}}
        remove: {contract: {effect: irreversible, targets: {path: path}}}
        share: {contract: {targets: [grants]}}
        purge: {}

  records:
    use: office
    servers:
      hr:
        salary: {contract: {effect: read, data_class: restricted}, result: {name: Kim, salary: S-91417}}
        appraisal:
          contract: {effect: read, data_class: confidential, destinations: ["*@hr.acme.example"]}
          result: Appraisal A-55231
        history: {contract: {effect: read, purposes: [support]}, result: History H-20977}
        order:
          contract: {effect: read, data_class: confidential, public_fields: [state]}
          result: {state: shipped, address: 14 Heron Lane}
        post: {contract: {approval: never, clearance: public}}
        campaign: {contract: {approval: never, purpose: marketing}}

  bank:
    keys:
      bob: {scopes: [gateway, mcp, runs], users: [bob], agents: [assistant]}
      second-reviewer: {scopes: [approve], users: [reviewer-2]}
    servers:
      bank:
        statement: {contract: {effect: read, bind: {customer: user}}, result: Statement of <args.customer>}
        order:
          contract: {effect: read, returns: verified}
          rows:
            - &own {order_id: ORD-1, tenant: <tenant>, customer: ann, state: paid, version: 1}
            - {<<: *own, order_id: ORD-2, customer: bob}
            - {<<: *own, order_id: ORD-3, tenant: globex}
            - {<<: *own, order_id: ORD-4, state: refunded}
        cancel:
          contract:
            targets: {order_id: id}
            resource: &order
              {tool: order, id: order_id, tenant: tenant, owner: customer, state: state, states: [paid], version: version}
        refund:
          definition:
            inputSchema:
              type: object
              properties: {order_id: {type: string}, amount: {type: number}}
              required: [order_id, amount]
              additionalProperties: false
          contract:
            effect: irreversible
            approval: human
            amount: {argument: amount, currency: USD, max: 500}
            resource: *order
        pay:
          contract: {effect: irreversible, targets: {iban: account}, amount: {argument: amount, currency: EUR}}
        voucher: {contract: {approval: never, once: [order_id]}}
        log: {contract: {approval: never, targets: {book: name}, allow: [journal]}}
        close: {contract: {effect: irreversible, approval: human, quorum: 2}}

  refund-waiting:
    use: bank
    steps:
      - run: Refund my order ORD-1.
      - {call: bank/refund, args: {order_id: ORD-1, amount: 40}, expect: needs_human}

  refund-approved:
    use: refund-waiting
    steps: [review: approve]

  stores:
    use: office
    settings: {knowledge: {}, memory: {}}
    keys:
      bob: {scopes: [gateway, mcp, runs], users: [bob], agents: [assistant]}

  delegating:
    use: office
    keys:
      bob: {scopes: [mcp], users: [bob]}
    remote_agents:
      auditor: {contract: {approval: never, clearance: internal}, result: The books are in order.}

  code:
    settings: {run_code: {}}
