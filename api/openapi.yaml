components:
  schemas:
    AuditInfo:
      additionalProperties: false
      properties:
        author:
          type: string
        contract:
          description: The version that it judged by
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        ended_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        id:
          type: string
        pairs:
          $ref: "#/components/schemas/PathPairs"
        progress:
          $ref: "#/components/schemas/Progress"
        request:
          $ref: "#/components/schemas/AuditRequest"
        schedule:
          description: The schedule that started it
          type: string
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        summary:
          $ref: "#/components/schemas/AuditSummary"
      required:
        - request
        - summary
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    AuditInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/AuditInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    AuditRequest:
      additionalProperties: false
      properties:
        sample:
          description: "The time between the two counter readings (default: the fabric's); 0s reads none"
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
        stored:
          description: Judge the newest snapshots without logging in
          type: boolean
      type: object
    AuditSummary:
      additionalProperties: false
      properties:
        compliant:
          description: Devices whose classes and PFC were read, and that have no finding above info
          format: int64
          type: integer
        devices:
          format: int64
          type: integer
        errors:
          format: int64
          type: integer
        infos:
          format: int64
          type: integer
        unknown:
          description: The infos that stand for missing evidence
          format: int64
          type: integer
        warnings:
          format: int64
          type: integer
      required:
        - devices
        - compliant
        - errors
        - warnings
        - infos
        - unknown
      type: object
    AuditView:
      additionalProperties: false
      properties:
        author:
          type: string
        contract:
          description: The version that it judged by
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        ended_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        findings:
          items:
            $ref: "#/components/schemas/Finding"
          type:
            - array
            - "null"
        id:
          type: string
        pairs:
          $ref: "#/components/schemas/PathPairs"
        progress:
          $ref: "#/components/schemas/Progress"
        request:
          $ref: "#/components/schemas/AuditRequest"
        rules:
          items:
            $ref: "#/components/schemas/RuleTally"
          type:
            - array
            - "null"
        schedule:
          description: The schedule that started it
          type: string
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        summary:
          $ref: "#/components/schemas/AuditSummary"
        unread:
          items:
            type: string
          type:
            - array
            - "null"
        waived:
          items:
            $ref: "#/components/schemas/Finding"
          type:
            - array
            - "null"
      required:
        - findings
        - request
        - summary
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    AuthActor:
      additionalProperties: false
      properties:
        grants:
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
        issuer:
          type: string
        name:
          type: string
        token:
          type: string
      required:
        - name
        - grants
      type: object
    AuthGrant:
      additionalProperties: false
      properties:
        fabric:
          type: string
        role:
          enum:
            - viewer
            - operator
            - approver
            - admin
          type: string
      required:
        - fabric
        - role
      type: object
    CaptureFile:
      additionalProperties: false
      properties:
        data:
          contentEncoding: base64
          description: A pcap or pcapng file
          type: string
      required:
        - data
      type: object
    Checkup:
      additionalProperties: false
      properties:
        devices:
          items:
            $ref: "#/components/schemas/DeviceCheckup"
          type:
            - array
            - "null"
        failed:
          format: int64
          type: integer
      required:
        - devices
        - failed
      type: object
    CheckupSurveyed:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        result:
          $ref: "#/components/schemas/Checkup"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    ConfEntry:
      additionalProperties: false
      properties:
        absent:
          type: boolean
        any:
          type: boolean
        path:
          type: string
        value:
          type: string
      required:
        - path
      type: object
    Contract:
      additionalProperties: false
      properties:
        buffers:
          $ref: "#/components/schemas/ContractBuffers"
        classes:
          items:
            $ref: "#/components/schemas/ContractClass"
          type:
            - array
            - "null"
        cnp:
          $ref: "#/components/schemas/ContractMarking"
        congestion:
          enum:
            - dcqcn
            - ztr
            - none
          type: string
        dcbx:
          enum:
            - static
            - advertise
            - "off"
            - negotiate
          type: string
        ecn:
          $ref: "#/components/schemas/ContractECN"
        fabric:
          type: string
        kind:
          type: string
        knobs:
          additionalProperties:
            type: string
          type: object
        mode:
          enum:
            - lossless
            - lossy
          type: string
        mtu:
          $ref: "#/components/schemas/ContractMTU"
        nic:
          $ref: "#/components/schemas/ContractNIC"
        other_pfc:
          description: What a plan does with PFC on priorities that the contract does not name
          enum:
            - keep
            - "off"
          type: string
        overrides:
          items:
            $ref: "#/components/schemas/ContractOverride"
          type:
            - array
            - "null"
        roce:
          $ref: "#/components/schemas/ContractMarking"
        trust:
          enum:
            - dscp
            - pcp
          type: string
        validated:
          $ref: "#/components/schemas/ContractValidated"
        watchdog:
          $ref: "#/components/schemas/ContractWatchdog"
      required:
        - kind
      type: object
    ContractBuffers:
      additionalProperties: false
      properties:
        alpha:
          description: "The dynamic threshold: a power of two such as 8 or 1/16"
          format: double
          type: number
        headroom:
          description: The shared headroom pool's share, in percent
          format: int64
          type: integer
        lossless:
          description: The lossless pool's share, in percent
          format: int64
          type: integer
      type: object
    ContractClass:
      additionalProperties: false
      properties:
        bandwidth:
          description: The least share, in percent
          format: int64
          type: integer
        dscp:
          description: The first is what hosts mark
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        ecn:
          $ref: "#/components/schemas/ContractECN"
        lossless:
          type: boolean
        name:
          type: string
        priority:
          format: int64
          type: integer
        strict:
          type: boolean
      required:
        - name
      type: object
    ContractECN:
      additionalProperties: false
      properties:
        enabled:
          type: boolean
        max:
          type: string
        min:
          type: string
        probability:
          format: int64
          type: integer
      type: object
    ContractMTU:
      additionalProperties: false
      properties:
        host:
          format: int64
          type: integer
        switch:
          description: A minimum
          format: int64
          type: integer
      type: object
    ContractMarking:
      additionalProperties: false
      properties:
        bandwidth:
          description: The least share, in percent
          format: int64
          type: integer
        dscp:
          description: The first is what hosts mark
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        priority:
          format: int64
          type: integer
      type: object
    ContractMatch:
      additionalProperties: false
      properties:
        asic:
          items:
            type: string
          type:
            - array
            - "null"
        device:
          items:
            type: string
          type:
            - array
            - "null"
        label:
          additionalProperties:
            type: string
          description: The same as labels
          type: object
        labels:
          additionalProperties:
            type: string
          description: Of the device or of the port's link
          type: object
        platform:
          items:
            type: string
          type:
            - array
            - "null"
        port:
          items:
            type: string
          type:
            - array
            - "null"
        role:
          items:
            type: string
          type:
            - array
            - "null"
        speed:
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    ContractNIC:
      additionalProperties: false
      properties:
        dcqcn:
          additionalProperties:
            format: int64
            type: integer
          type: object
        driver:
          description: Approved versions; * is a wildcard
          items:
            type: string
          type:
            - array
            - "null"
        firmware:
          description: Approved versions; * is a wildcard
          items:
            type: string
          type:
            - array
            - "null"
        force_tos:
          description: Impose the marking on every queue pair, live ones too
          type: boolean
        nccl:
          additionalProperties:
            type: string
          type: object
        netns:
          description: The RDMA namespace mode that the audit expects
          enum:
            - shared
            - exclusive
          type: string
        persist:
          description: false where your own tooling restores the settings at boot
          type: boolean
        retry:
          $ref: "#/components/schemas/QosRetryLimit"
          description: Windows' retransmission limit
      type: object
    ContractOverride:
      additionalProperties: false
      properties:
        buffers:
          $ref: "#/components/schemas/ContractBuffers"
        classes:
          items:
            $ref: "#/components/schemas/ContractClass"
          type:
            - array
            - "null"
        cnp:
          $ref: "#/components/schemas/ContractMarking"
        congestion:
          enum:
            - dcqcn
            - ztr
            - none
          type: string
        dcbx:
          enum:
            - static
            - advertise
            - "off"
            - negotiate
          type: string
        ecn:
          $ref: "#/components/schemas/ContractECN"
        knobs:
          additionalProperties:
            type: string
          type: object
        match:
          $ref: "#/components/schemas/ContractMatch"
        mode:
          enum:
            - lossless
            - lossy
          type: string
        mtu:
          $ref: "#/components/schemas/ContractMTU"
        nic:
          $ref: "#/components/schemas/ContractNIC"
        other_pfc:
          description: What a plan does with PFC on priorities that the contract does not name
          enum:
            - keep
            - "off"
          type: string
        roce:
          $ref: "#/components/schemas/ContractMarking"
        trust:
          enum:
            - dscp
            - pcp
          type: string
        validated:
          $ref: "#/components/schemas/ContractValidated"
        watchdog:
          $ref: "#/components/schemas/ContractWatchdog"
      required:
        - match
      type: object
    ContractPreview:
      additionalProperties: false
      properties:
        contract:
          $ref: "#/components/schemas/Contract"
        platforms:
          items:
            $ref: "#/components/schemas/PlatformPreview"
          type:
            - array
            - "null"
      required:
        - contract
        - platforms
      type: object
    ContractTuning:
      additionalProperties: false
      properties:
        dcqcn:
          additionalProperties:
            format: int64
            type: integer
          type: object
        ecn_max:
          type: string
        ecn_min:
          type: string
        ecn_probability:
          format: int64
          type: integer
      type: object
    ContractValidated:
      additionalProperties: false
      properties:
        asic:
          items:
            type: string
          type:
            - array
            - "null"
        load_tested:
          type: boolean
        speed:
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    ContractVersion:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        document:
          $ref: "#/components/schemas/Contract"
        source:
          description: The YAML, with its comments
          type: string
        version:
          format: int64
          type: integer
      required:
        - version
        - author
        - created_at
        - source
        - document
      type: object
    ContractVersionPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/ContractVersion"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    ContractWatchdog:
      additionalProperties: false
      properties:
        action:
          enum:
            - drop
            - forward
            - alert
          type: string
        detect:
          type: string
        enabled:
          type: boolean
        restore:
          type: string
      type: object
    Control:
      additionalProperties: false
      properties:
        epoch:
          format: int64
          type: integer
        owner:
          type: string
        round:
          format: int64
          type: integer
        stop:
          type: string
        stop_reason:
          type: string
        undo:
          $ref: "#/components/schemas/Undo"
      required:
        - round
        - epoch
      type: object
    CredentialInfo:
      additionalProperties: false
      properties:
        holds:
          items:
            type: string
          type:
            - array
            - "null"
        name:
          type: string
        stopped:
          description: Why logins with it are stopped
          type: string
        updated_at:
          format: date-time
          type: string
        username:
          type: string
      required:
        - name
        - holds
        - updated_at
      type: object
    CredentialInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/CredentialInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    Decision:
      additionalProperties: false
      properties:
        action:
          type: string
        actor:
          type: string
        at:
          format: date-time
          type: string
        detail:
          type: string
        reason:
          type: string
      required:
        - at
        - actor
        - action
      type: object
    Delivery:
      additionalProperties: false
      properties:
        at:
          description: When it is next tried, or when it ended
          format: date-time
          type: string
        attempts:
          format: int64
          type: integer
        error:
          type: string
        event:
          $ref: "#/components/schemas/Event"
        state:
          enum:
            - pending
            - delivered
            - failed
          type: string
        webhook:
          type: string
      required:
        - webhook
        - event
        - state
        - attempts
      type: object
    DeliveryPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Delivery"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    DeviceCheckup:
      additionalProperties: false
      properties:
        advice:
          type: string
        device:
          type: string
        error:
          type: string
        fails:
          enum:
            - name
            - port
            - identity
            - login
            - privilege
            - feature
          type: string
        ok:
          type: boolean
        platform:
          type: string
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - device
        - platform
        - ok
      type: object
    DeviceDetail:
      additionalProperties: false
      properties:
        device:
          $ref: "#/components/schemas/FabricDevice"
        links:
          items:
            $ref: "#/components/schemas/FabricLink"
          type:
            - array
            - "null"
        snapshot:
          $ref: "#/components/schemas/Snapshot"
        state:
          $ref: "#/components/schemas/InspectView"
        version:
          format: int64
          type: integer
      required:
        - device
        - links
        - version
      type: object
    DeviceExchange:
      additionalProperties: false
      properties:
        reply:
          type: string
        sent:
          type: string
      required:
        - sent
      type: object
    DeviceMLAG:
      additionalProperties: false
      properties:
        backup:
          type: string
        bonds:
          items:
            $ref: "#/components/schemas/DeviceMLAGBond"
          type:
            - array
            - "null"
        peer_link:
          items:
            type: string
          type:
            - array
            - "null"
        priority:
          format: int64
          type: integer
        system_mac:
          type: string
        vlans:
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
      required:
        - peer_link
        - backup
        - system_mac
      type: object
    DeviceMLAGBond:
      additionalProperties: false
      properties:
        id:
          format: int64
          type: integer
        members:
          items:
            type: string
          type:
            - array
            - "null"
        name:
          type: string
      required:
        - name
        - id
        - members
      type: object
    DeviceStep:
      additionalProperties: false
      properties:
        content:
          type: string
        disruption:
          type: string
        file:
          type: string
        irreversible:
          type: string
        ports:
          items:
            type: string
          type:
            - array
            - "null"
        takes:
          format: int64
          type: integer
        text:
          type: string
      required:
        - text
      type: object
    DiagnoseAdvice:
      additionalProperties: false
      properties:
        act:
          type: boolean
        change:
          description: The contract's keys to change, as YAML
          type: string
        current:
          enum:
            - lossless
            - lossy
            - ztr
          type: string
        not_claimed:
          items:
            type: string
          type:
            - array
            - "null"
        option:
          enum:
            - undecided
            - lossless
            - lossy
            - ztr
          type: string
        prove:
          description: The counters that will show that it works
          items:
            type: string
          type:
            - array
            - "null"
        symptoms:
          description: What was measured
          items:
            type: string
          type:
            - array
            - "null"
        unread:
          description: The devices whose counters are missing or were reset
          items:
            type: string
          type:
            - array
            - "null"
        why:
          type: string
        ztr:
          description: What the NICs themselves say of programmable congestion control
          type: string
      required:
        - symptoms
        - current
        - option
        - why
        - act
        - ztr
        - not_claimed
      type: object
    DiagnoseAdviceSurveyed:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        result:
          $ref: "#/components/schemas/DiagnoseAdvice"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    DiagnoseCapture:
      additionalProperties: false
      properties:
        markings:
          items:
            $ref: "#/components/schemas/DiagnoseMarkingCount"
          type:
            - array
            - "null"
        packets:
          description: All, RoCEv2 or not
          format: int64
          type: integer
        steps:
          items:
            $ref: "#/components/schemas/DiagnoseStep"
          type:
            - array
            - "null"
        verdict:
          enum:
            - pass
            - unknown
            - warning
            - fail
          type: string
      required:
        - packets
        - markings
        - verdict
        - steps
      type: object
    DiagnoseComparison:
      additionalProperties: false
      properties:
        after:
          description: Per second
          format: double
          type: number
        before:
          description: Per second
          format: double
          type: number
        devices:
          description: With none, the values are unknown
          format: int64
          type: integer
        measure:
          type: string
        title:
          type: string
      required:
        - measure
        - title
        - devices
        - before
        - after
      type: object
    DiagnoseHopCount:
      additionalProperties: false
      properties:
        class_bytes:
          description: Sent in the data class
          format: double
          type: number
        device:
          type: string
        drops:
          description: In the data class, in both directions
          format: double
          type: number
        marks:
          format: double
          type: number
        other_bytes:
          description: Sent in any other
          format: double
          type: number
        pauses:
          description: Received
          format: double
          type: number
        port:
          type: string
        step:
          format: int64
          type: integer
        way:
          enum:
            - forward
            - back
          type: string
      required:
        - way
        - step
        - device
        - port
      type: object
    DiagnoseMarkingCount:
      additionalProperties: false
      properties:
        dscp:
          format: int64
          type: integer
        ecn:
          enum:
            - not-ECT
            - ECT(1)
            - ECT(0)
            - CE
          type: string
        kind:
          enum:
            - data
            - ack
            - cnp
          type: string
        packets:
          format: int64
          type: integer
        pcp:
          description: Of tagged frames
          format: int64
          type: integer
      required:
        - kind
        - dscp
        - ecn
        - packets
      type: object
    DiagnoseProof:
      additionalProperties: false
      properties:
        steps:
          items:
            $ref: "#/components/schemas/DiagnoseStep"
          type:
            - array
            - "null"
        verdict:
          enum:
            - pass
            - unknown
            - warning
            - fail
          type: string
      required:
        - verdict
        - steps
      type: object
    DiagnoseStep:
      additionalProperties: false
      properties:
        detail:
          type: string
        name:
          type: string
        verdict:
          enum:
            - pass
            - unknown
            - warning
            - fail
          type: string
      required:
        - name
        - verdict
        - detail
      type: object
    DiagnoseStorm:
      additionalProperties: false
      properties:
        paused:
          description: All the ports that are stopped; at most 100 are listed
          format: int64
          type: integer
        sources:
          items:
            $ref: "#/components/schemas/DiagnoseStormSource"
          type:
            - array
            - "null"
        summary:
          type: string
        unread:
          description: The devices whose counters are missing or were reset
          items:
            type: string
          type:
            - array
            - "null"
        verdict:
          enum:
            - pass
            - unknown
            - fail
          type: string
        victims:
          items:
            $ref: "#/components/schemas/DiagnoseVictim"
          type:
            - array
            - "null"
      required:
        - verdict
        - summary
        - sources
        - victims
        - paused
      type: object
    DiagnoseStormSource:
      additionalProperties: false
      properties:
        advice:
          type: string
        contain:
          type: string
        device:
          description: Empty for a device that the fabric does not list
          type: string
        facing:
          description: The port that it pauses first
          type: string
        kind:
          enum:
            - storm
            - slow-receiver
            - congestion
          type: string
        "on":
          type: string
        pauses:
          description: Frames per second
          format: double
          type: number
        port:
          type: string
        share:
          description: Of the time, where it is counted
          format: double
          type: number
        undo:
          type: string
        victims:
          format: int64
          type: integer
      required:
        - kind
        - facing
        - victims
        - advice
        - device
        - port
        - pauses
      type: object
    DiagnoseStormSurveyed:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        result:
          $ref: "#/components/schemas/DiagnoseStorm"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    DiagnoseValidation:
      additionalProperties: false
      properties:
        from:
          description: host:port
          type: string
        hops:
          items:
            $ref: "#/components/schemas/DiagnoseHopCount"
          type:
            - array
            - "null"
        steps:
          items:
            $ref: "#/components/schemas/DiagnoseStep"
          type:
            - array
            - "null"
        to:
          description: host:port
          type: string
        verdict:
          enum:
            - pass
            - unknown
            - warning
            - fail
          type: string
      required:
        - from
        - to
        - hops
        - verdict
        - steps
      type: object
    DiagnoseValidationSurveyed:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        result:
          $ref: "#/components/schemas/DiagnoseValidation"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    DiagnoseVictim:
      additionalProperties: false
      properties:
        device:
          description: Empty for a device that the fabric does not list
          type: string
        hops:
          description: Links between the source's own and this one
          format: int64
          type: integer
        pauses:
          description: Frames per second
          format: double
          type: number
        port:
          type: string
        share:
          description: Of the time, where it is counted
          format: double
          type: number
        source:
          type: string
        watchdog:
          description: Its PFC watchdog fires
          type: boolean
      required:
        - source
        - hops
        - device
        - port
        - pauses
      type: object
    DialIdentity:
      additionalProperties: false
      properties:
        address:
          type: string
        detail:
          type: string
        fingerprint:
          type: string
        protocol:
          type: string
        trusted:
          type: boolean
      required:
        - protocol
        - address
        - fingerprint
        - detail
        - trusted
      type: object
    Diff:
      additionalProperties: false
      properties:
        from:
          type: string
        text:
          type: string
        to:
          type: string
      required:
        - from
        - to
        - text
      type: object
    DiscoverDifference:
      additionalProperties: false
      properties:
        device:
          type: string
        message:
          type: string
        ports:
          items:
            type: string
          type:
            - array
            - "null"
        rule:
          type: string
      required:
        - device
        - rule
        - message
      type: object
    DiscoverUnread:
      additionalProperties: false
      properties:
        device:
          type: string
        reason:
          type: string
      required:
        - device
        - reason
      type: object
    Discovery:
      additionalProperties: false
      properties:
        contract:
          $ref: "#/components/schemas/Contract"
        differ:
          items:
            $ref: "#/components/schemas/DiscoverDifference"
          type:
            - array
            - "null"
        documents:
          description: The fabric and the contract as YAML, ready to import
          type: string
        fabric:
          $ref: "#/components/schemas/Fabric"
        notes:
          items:
            type: string
          type:
            - array
            - "null"
        unread:
          items:
            $ref: "#/components/schemas/DiscoverUnread"
          type:
            - array
            - "null"
      required:
        - documents
        - differ
        - unread
        - notes
      type: object
    DiscoverySurveyed:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        result:
          $ref: "#/components/schemas/Discovery"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    ErrorDetail:
      additionalProperties: false
      properties:
        location:
          description: Where the error occurred, e.g. 'body.items[3].tags' or 'path.thing-id'
          type: string
        message:
          description: Error message text
          type: string
        value:
          description: The value at the given location
      type: object
    ErrorModel:
      additionalProperties: false
      properties:
        detail:
          description: A human-readable explanation specific to this occurrence of the problem.
          examples:
            - Property foo is required but is missing.
          type: string
        errors:
          description: Optional list of individual error details
          items:
            $ref: "#/components/schemas/ErrorDetail"
          type:
            - array
            - "null"
        instance:
          description: A URI reference that identifies the specific occurrence of the problem.
          examples:
            - https://example.com/error-log/abc123
          format: uri
          type: string
        status:
          description: HTTP status code
          examples:
            - 400
          format: int64
          type: integer
        title:
          description: A short, human-readable summary of the problem type. This value should not change between occurrences of the error.
          examples:
            - Bad Request
          type: string
        type:
          default: about:blank
          description: A URI reference to human-readable documentation for the error.
          examples:
            - https://example.com/errors/example
          format: uri
          type: string
      type: object
    Event:
      additionalProperties: false
      properties:
        actor:
          type: string
        at:
          format: date-time
          type: string
        fabric:
          type: string
        id:
          type: string
        kind:
          description: Such as rollout.paused
          type: string
        message:
          type: string
        subject:
          description: The id or name of what it is about
          type: string
        token:
          description: The id of the API token that the actor used
          type: string
      required:
        - id
        - at
        - actor
        - kind
        - subject
        - message
      type: object
    EventPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Event"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    Exported:
      additionalProperties: false
      properties:
        contract:
          description: The newest version, as it was written
          type: string
        fabric:
          type: string
      required:
        - fabric
      type: object
    Fabric:
      additionalProperties: false
      properties:
        defaults:
          $ref: "#/components/schemas/FabricAccess"
        devices:
          items:
            $ref: "#/components/schemas/FabricDevice"
          type:
            - array
            - "null"
        kind:
          type: string
        links:
          items:
            $ref: "#/components/schemas/FabricLink"
          type:
            - array
            - "null"
        name:
          type: string
        rollout:
          $ref: "#/components/schemas/FabricPolicy"
        trust:
          $ref: "#/components/schemas/FabricTrust"
      required:
        - kind
        - name
        - devices
        - links
      type: object
    FabricAccess:
      additionalProperties: false
      properties:
        audit_credential:
          description: A read-only account for audits
          type: string
        credential:
          type: string
        jump:
          $ref: "#/components/schemas/FabricJump"
        pins:
          description: "SHA256: fingerprints of SSH host keys and TLS certificates"
          items:
            type: string
          type:
            - array
            - "null"
        plaintext:
          description: Allow an API without TLS
          type: boolean
        proxy:
          description: URL of an HTTP proxy
          type: string
        timeouts:
          $ref: "#/components/schemas/FabricTimeouts"
      type: object
    FabricChanges:
      additionalProperties: false
      properties:
        devices_added:
          format: int64
          type: integer
        devices_changed:
          format: int64
          type: integer
        devices_removed:
          format: int64
          type: integer
        links_added:
          format: int64
          type: integer
        links_changed:
          format: int64
          type: integer
        links_removed:
          format: int64
          type: integer
      required:
        - devices_added
        - devices_changed
        - devices_removed
        - links_added
        - links_changed
        - links_removed
      type: object
    FabricDevice:
      additionalProperties: false
      properties:
        address:
          description: host or host:port; the default is the name
          type: string
        audit_credential:
          description: A read-only account for audits
          type: string
        credential:
          type: string
        jump:
          $ref: "#/components/schemas/FabricJump"
        labels:
          additionalProperties:
            type: string
          type: object
        managed:
          description: true, false or audit
          oneOf:
            - type: boolean
            - enum:
                - audit
              type: string
        mlag:
          $ref: "#/components/schemas/DeviceMLAG"
        name:
          type: string
        pair:
          description: The MLAG or vPC peer
          type: string
        pins:
          description: "SHA256: fingerprints of SSH host keys and TLS certificates"
          items:
            type: string
          type:
            - array
            - "null"
        plaintext:
          description: Allow an API without TLS
          type: boolean
        platform:
          type: string
        ports:
          description: RoCE ports beyond the linked ones; ranges are allowed
          items:
            type: string
          type:
            - array
            - "null"
        proxy:
          description: URL of an HTTP proxy
          type: string
        role:
          type: string
        source:
          description: The device's id in the system that it was imported from
          type: string
        ssh_address:
          description: Where SSH is a second service and not at port 22 of the address
          type: string
        state:
          enum:
            - active
            - planned
            - out-of-service
          type: string
        timeouts:
          $ref: "#/components/schemas/FabricTimeouts"
      required:
        - name
      type: object
    FabricDevicePage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/FabricDevice"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    FabricHook:
      additionalProperties: false
      properties:
        command:
          description: The name of a command in the server's own configuration file
          type: string
        url:
          type: string
      type: object
    FabricInfo:
      additionalProperties: false
      properties:
        devices:
          format: int64
          type: integer
        links:
          format: int64
          type: integer
        name:
          type: string
        updated_at:
          format: date-time
          type: string
        version:
          format: int64
          type: integer
      required:
        - name
        - version
        - devices
        - links
        - updated_at
      type: object
    FabricInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/FabricInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    FabricJump:
      additionalProperties: false
      properties:
        address:
          type: string
        credential:
          type: string
        pins:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - address
        - credential
      type: object
    FabricLink:
      additionalProperties: false
      properties:
        a:
          type: string
        b:
          type: string
        labels:
          additionalProperties:
            type: string
          type: object
        length:
          type: string
        roce:
          description: false for management cabling
          type: boolean
        speed:
          type: string
      required:
        - a
        - b
      type: object
    FabricLinkPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/FabricLink"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    FabricPolicy:
      additionalProperties: false
      properties:
        approval:
          description: "peer: by someone other than the plan's author"
          enum:
            - none
            - required
            - peer
          type: string
        canary:
          description: Start with one device of each platform and role (default true)
          type: boolean
        concurrency:
          description: Devices pushed or read at once (default 50)
          format: int64
          type: integer
        group_by:
          description: A label whose devices go in the same wave
          type: string
        hooks:
          items:
            $ref: "#/components/schemas/FabricHook"
          type:
            - array
            - "null"
        login_rate:
          description: Logins per second from each server (default 50)
          format: int64
          type: integer
        max_pauses:
          description: Pause frames per second that a port may always have (default 2000)
          format: int64
          type: integer
        on_failure:
          description: Default rollback-wave
          enum:
            - pause
            - rollback-wave
            - rollback-all
          type: string
        on_inconclusive:
          description: Default pause
          enum:
            - pause
            - continue
          type: string
        promote:
          description: "manual: wait for a person after each wave"
          enum:
            - auto
            - manual
          type: string
        recover:
          description: How long links and neighbours may take to come back (default 2m)
          type: string
        sample:
          description: The least time between two counter readings (default 10s)
          type: string
        soak:
          description: How long counters are watched after a wave (default 1m)
          type: string
        waves:
          description: Sizes after the canary; the last repeats (default 10%, 30%, 100%)
          items:
            type: string
          type:
            - array
            - "null"
        windows:
          description: When waves may run; none means always
          items:
            $ref: "#/components/schemas/FabricWindow"
          type:
            - array
            - "null"
      type: object
    FabricTimeouts:
      additionalProperties: false
      properties:
        apply:
          type: string
        command:
          type: string
        connect:
          type: string
        reboot:
          type: string
        revert:
          type: string
        settle:
          type: string
      type: object
    FabricTrust:
      additionalProperties: false
      properties:
        ca:
          description: PEM certificates that sign the devices' TLS certificates
          type: string
        known_hosts:
          description: Text in OpenSSH's known_hosts format
          type: string
      type: object
    FabricWindow:
      additionalProperties: false
      properties:
        days:
          description: The days on which it starts; none means every day
          items:
            type: string
          type:
            - array
            - "null"
        end:
          type: string
        start:
          description: "22:00"
          type: string
        zone:
          description: An IANA time zone (default UTC)
          type: string
      required:
        - start
        - end
      type: object
    File:
      additionalProperties: false
      properties:
        data:
          contentEncoding: base64
          description: The bytes in base64, instead of text
          type: string
        name:
          type: string
        text:
          type: string
      required:
        - name
      type: object
    Finding:
      additionalProperties: false
      properties:
        advice:
          type: string
        cause:
          enum:
            - not-rolled-out
            - drift
            - other-writer
          type: string
        device:
          type: string
        evidence:
          description: The device's own lines; filled on demand
          type: string
        expected:
          type: string
        exposed_pairs:
          description: NIC pairs that it leaves unprotected
          format: int64
          type: integer
        first_seen:
          format: date-time
          type: string
        found:
          type: string
        key:
          description: The same in every audit for as long as the fault lasts
          type: string
        message:
          type: string
        port:
          description: The first of ports; empty for the whole device
          type: string
        ports:
          items:
            type: string
          type:
            - array
            - "null"
        remedy:
          description: The native commands that fix it; filled on demand
          type: string
        resolved_at:
          format: date-time
          type: string
        returned_at:
          description: When it last came back
          format: date-time
          type: string
        returns:
          format: int64
          type: integer
        rule:
          type: string
        severity:
          enum:
            - error
            - warning
            - info
          type: string
        topic:
          type: string
        unknown:
          description: The evidence is missing, so the rule neither passed nor failed
          type: boolean
        unproved_pairs:
          description: NIC pairs whose paths it keeps from being proved
          format: int64
          type: integer
        waiver:
          description: The id of the waiver that covers it
          type: string
      required:
        - key
        - rule
        - severity
        - device
        - port
        - message
        - exposed_pairs
      type: object
    FixRequest:
      additionalProperties: false
      properties:
        keys:
          description: The findings' keys; none means all above info
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    Freeze:
      additionalProperties: false
      properties:
        actor:
          type: string
        created_at:
          format: date-time
          type: string
        device:
          type: string
        reason:
          type: string
      required:
        - reason
        - actor
        - created_at
      type: object
    FreezePage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Freeze"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    FreezeRequest:
      additionalProperties: false
      properties:
        device:
          description: Leave it out to freeze the whole fabric
          type: string
        reason:
          type: string
      required:
        - reason
      type: object
    GateCheck:
      additionalProperties: false
      properties:
        after:
          format: double
          type: number
        before:
          format: double
          type: number
        details:
          items:
            type: string
          type:
            - array
            - "null"
        name:
          type: string
        verdict:
          enum:
            - pass
            - inconclusive
            - fail
          type: string
      required:
        - name
        - verdict
      type: object
    GateResult:
      additionalProperties: false
      properties:
        checks:
          items:
            $ref: "#/components/schemas/GateCheck"
          type:
            - array
            - "null"
        verdict:
          enum:
            - pass
            - inconclusive
            - fail
          type: string
      required:
        - verdict
        - checks
      type: object
    Holdup:
      additionalProperties: false
      properties:
        name:
          type: string
        why:
          type: string
      required:
        - name
        - why
      type: object
    Identities:
      additionalProperties: false
      properties:
        device:
          type: string
        endpoints:
          items:
            $ref: "#/components/schemas/DialIdentity"
          type:
            - array
            - "null"
        error:
          type: string
        pinned:
          type: boolean
      required:
        - device
        - endpoints
      type: object
    IdentitiesPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Identities"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    ImportRequest:
      additionalProperties: false
      properties:
        credential:
          description: With an inventory, the stored credential that becomes the fabric's default
          type: string
        dry_run:
          type: boolean
        fabric:
          description: The fabric of what does not name one
          type: string
        files:
          description: Documents, and inventories of other tools
          items:
            $ref: "#/components/schemas/File"
          type:
            - array
            - "null"
        netbox:
          $ref: "#/components/schemas/NetBox"
          description: Takes the admin role
        platforms:
          additionalProperties:
            type: string
          description: Our platform for an inventory's name; for devices without one, for their role or *
          type: object
        prune:
          description: Remove the devices and links that the files do not mention
          type: boolean
      type: object
    ImportResult:
      additionalProperties: false
      properties:
        defaults:
          $ref: "#/components/schemas/FabricAccess"
        devices:
          items:
            $ref: "#/components/schemas/FabricDevice"
          type:
            - array
            - "null"
        dry_run:
          type: boolean
        kind:
          type: string
        links:
          items:
            $ref: "#/components/schemas/FabricLink"
          type:
            - array
            - "null"
        name:
          type: string
        notes:
          items:
            $ref: "#/components/schemas/ImporterRemark"
          type:
            - array
            - "null"
        partial:
          description: Something could not be read, so nothing was pruned
          type: boolean
        rollout:
          $ref: "#/components/schemas/FabricPolicy"
        skipped:
          items:
            $ref: "#/components/schemas/ImporterRemark"
          type:
            - array
            - "null"
        sources:
          items:
            $ref: "#/components/schemas/ImporterSummary"
          type:
            - array
            - "null"
        stored:
          items:
            $ref: "#/components/schemas/Stored"
          type:
            - array
            - "null"
        trust:
          $ref: "#/components/schemas/FabricTrust"
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - stored
        - sources
        - skipped
        - notes
        - partial
        - kind
        - name
        - devices
        - links
      type: object
    ImporterRemark:
      additionalProperties: false
      properties:
        file:
          type: string
        item:
          description: The device or link
          type: string
        line:
          format: int64
          type: integer
        reason:
          type: string
      required:
        - reason
      type: object
    ImporterSummary:
      additionalProperties: false
      properties:
        devices:
          format: int64
          type: integer
        file:
          type: string
        format:
          type: string
        links:
          format: int64
          type: integer
      required:
        - file
        - format
        - devices
        - links
      type: object
    InspectClass:
      additionalProperties: false
      properties:
        dscp:
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        ecn:
          $ref: "#/components/schemas/InspectECN"
          description: Absent where the queue does not mark
        lossless:
          type: boolean
        mtu:
          description: The class's own IP MTU
          format: int64
          type: integer
        pcp:
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        priority:
          format: int64
          type: integer
        queue:
          format: int64
          type: integer
        strict:
          type: boolean
        weight:
          format: int64
          type: integer
        wred_drops:
          type: boolean
      required:
        - dscp
        - pcp
        - queue
        - lossless
        - strict
      type: object
    InspectECN:
      additionalProperties: false
      properties:
        max_bytes:
          format: int64
          type: integer
        max_percent:
          format: double
          type: number
        min_bytes:
          format: int64
          type: integer
        min_percent:
          format: double
          type: number
        probability:
          format: int64
          type: integer
      type: object
    InspectPort:
      additionalProperties: false
      properties:
        bond:
          type: string
        cable:
          description: The metres that headroom is sized for
          format: int64
          type: integer
        classes:
          items:
            $ref: "#/components/schemas/InspectClass"
          type:
            - array
            - "null"
        dcbx_willing:
          description: PFC depends on the peer
          type: boolean
        ip_mtu:
          description: The largest IP packet that it carries
          format: int64
          type: integer
        mtu:
          description: As configured
          format: int64
          type: integer
        nic:
          $ref: "#/components/schemas/QosNIC"
        pfc:
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        shutdown:
          type: boolean
        speed:
          description: Mb/s
          format: int64
          type: integer
        trust:
          type: string
        watchdog:
          type: boolean
      required:
        - trust
        - pfc
        - watchdog
        - classes
      type: object
    InspectView:
      additionalProperties: false
      properties:
        asic:
          type: string
        assumed:
          description: What was taken for granted because a fact was missing
          items:
            type: string
          type:
            - array
            - "null"
        faults:
          items:
            $ref: "#/components/schemas/QosFault"
          type:
            - array
            - "null"
        host:
          $ref: "#/components/schemas/QosHost"
        hostname:
          type: string
        knobs:
          additionalProperties:
            type: string
          type: object
        mode:
          description: The device-wide RoCE mode
          type: string
        model:
          type: string
        platform:
          type: string
        ports:
          additionalProperties:
            $ref: "#/components/schemas/InspectPort"
          type: object
        release:
          type: string
      required:
        - platform
        - ports
      type: object
    IssuedToken:
      additionalProperties: false
      properties:
        created_at:
          format: date-time
          type: string
        expires_at:
          format: date-time
          type: string
        id:
          type: string
        issuer:
          description: Who made it
          type: string
        name:
          type: string
        owner:
          description: The user that it acts as
          type: string
        scope:
          description: It may do what both this and its owner's grants allow
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
        token:
          type: string
      required:
        - token
        - id
        - name
        - owner
        - scope
        - issuer
        - created_at
        - expires_at
      type: object
    KeyInfo:
      additionalProperties: false
      properties:
        current:
          description: New secrets are sealed with it
          type: boolean
        id:
          description: The start of the SHA-256 of the key's text
          type: string
        seals:
          description: Stored values that need it
          format: int64
          type: integer
      required:
        - id
        - current
        - seals
      type: object
    KeyInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/KeyInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    LatestRates:
      additionalProperties: false
      properties:
        at:
          format: date-time
          type: string
        error:
          description: Why the round could not run
          type: string
        measured:
          description: Ports with rates
          format: int64
          type: integer
        ports:
          description: "The most troubled of them: by drops, then pauses, then marks"
          items:
            $ref: "#/components/schemas/PortRates"
          type:
            - array
            - "null"
        unread:
          description: Devices that gave no counters
          format: int64
          type: integer
      required:
        - unread
        - measured
      type: object
    LifeRecord:
      additionalProperties: false
      properties:
        cause:
          enum:
            - not-rolled-out
            - drift
            - other-writer
          type: string
        device:
          type: string
        first_seen:
          format: date-time
          type: string
        key:
          type: string
        message:
          type: string
        resolved_at:
          format: date-time
          type: string
        returned_at:
          description: When it last came back
          format: date-time
          type: string
        returns:
          format: int64
          type: integer
        rule:
          type: string
        severity:
          enum:
            - error
            - warning
            - info
          type: string
      required:
        - key
        - rule
        - severity
        - device
        - message
      type: object
    LifeRecordPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/LifeRecord"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    LifeTerms:
      additionalProperties: false
      properties:
        device:
          description: A name; * is a wildcard
          type: string
        expires_at:
          format: date-time
          type: string
        owner:
          description: "Who answers for it (default: you)"
          type: string
        ports:
          description: It covers a finding only if it covers all its ports; * is a wildcard
          items:
            type: string
          type:
            - array
            - "null"
        reason:
          type: string
        rule:
          type: string
      required:
        - reason
        - expires_at
      type: object
    LifeWaiver:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        device:
          description: A name; * is a wildcard
          type: string
        expires_at:
          format: date-time
          type: string
        id:
          type: string
        owner:
          description: "Who answers for it (default: you)"
          type: string
        ports:
          description: It covers a finding only if it covers all its ports; * is a wildcard
          items:
            type: string
          type:
            - array
            - "null"
        reason:
          type: string
        rule:
          type: string
      required:
        - id
        - author
        - created_at
        - reason
        - expires_at
      type: object
    LifeWaiverPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/LifeWaiver"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    LoginRequest:
      additionalProperties: false
      properties:
        expires_at:
          description: "Default: in 30 days"
          format: date-time
          type: string
        name:
          default: login
          description: What the token is for
          type: string
        password:
          type: string
          writeOnly: true
        scope:
          description: "Default: all the user's grants"
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
        user:
          type: string
      required:
        - user
        - password
      type: object
    MigrateBreach:
      additionalProperties: false
      properties:
        clause:
          enum:
            - pfc
            - ecn
            - cnp
            - mtu
            - dcqcn
          type: string
        from:
          type: string
        message:
          type: string
        to:
          type: string
      required:
        - from
        - to
        - clause
        - message
      type: object
    MigrateFlow:
      additionalProperties: false
      properties:
        dscp:
          format: int64
          type: integer
        ecn:
          type: boolean
        lossless:
          type: boolean
        priority:
          format: int64
          type: integer
        role:
          enum:
            - data
            - cnp
          type: string
      required:
        - role
        - dscp
        - priority
      type: object
    MigratePhase:
      additionalProperties: false
      properties:
        idle:
          type: boolean
        kind:
          enum:
            - direct
            - prepare
            - expand
            - pfc
            - tune
            - mtu
            - move
            - drain
            - stop
            - remap
            - contract
          type: string
        live:
          description: The markings that queue pairs may use during the phase
          items:
            $ref: "#/components/schemas/MigrateFlow"
          type:
            - array
            - "null"
        reverse:
          description: "What a rollback waits for: stop before undoing the phase, or drain after"
          type: string
        stage:
          $ref: "#/components/schemas/MigrateStage"
          description: The service's own bookkeeping
        title:
          type: string
      required:
        - kind
        - title
        - stage
      type: object
    MigrateRisk:
      additionalProperties: false
      properties:
        message:
          type: string
        reason:
          enum:
            - ends-lossless
            - marking-in-use
            - invariant
          type: string
      required:
        - reason
        - message
      type: object
    MigrateRoute:
      additionalProperties: false
      properties:
        changes:
          items:
            type: string
          type:
            - array
            - "null"
        guarded:
          description: Live traffic depends on the order, so no active device may be left out
          type: boolean
        notes:
          items:
            type: string
          type:
            - array
            - "null"
        promised:
          description: The clauses that hold before and after, and so throughout
          items:
            type: string
          type:
            - array
            - "null"
        risks:
          description: Why traffic cannot stay protected. Applying the plan then needs accept_unprotected
          items:
            $ref: "#/components/schemas/MigrateRisk"
          type:
            - array
            - "null"
        start:
          $ref: "#/components/schemas/MigratePhase"
          description: The service's own bookkeeping
      required:
        - start
      type: object
    MigrateStage:
      additionalProperties: false
      properties:
        hold:
          items:
            type: string
          type:
            - array
            - "null"
        hold_pfc:
          items:
            format: int64
            type: integer
          type:
            - array
            - "null"
        keep:
          items:
            $ref: "#/components/schemas/MigrateFlow"
          type:
            - array
            - "null"
        mark:
          items:
            $ref: "#/components/schemas/MigrateFlow"
          type:
            - array
            - "null"
        only:
          type: boolean
        retire:
          items:
            $ref: "#/components/schemas/MigrateFlow"
          type:
            - array
            - "null"
      type: object
    MigrateVerdict:
      additionalProperties: false
      properties:
        breaches:
          items:
            $ref: "#/components/schemas/MigrateBreach"
          type:
            - array
            - "null"
        broken:
          description: Links on which some mix of old and new loses a protection
          format: int64
          type: integer
        links:
          description: Links checked, in both directions, for old and new at each end
          format: int64
          type: integer
        unchecked:
          description: Links with an end that was not read
          format: int64
          type: integer
      required:
        - links
        - unchecked
        - broken
      type: object
    Migration:
      additionalProperties: false
      properties:
        guarded:
          description: Live traffic depends on the order
          type: boolean
        phase:
          description: The number of the current phase
          format: int64
          type: integer
        phases:
          items:
            $ref: "#/components/schemas/Phase"
          type:
            - array
            - "null"
        waiting:
          $ref: "#/components/schemas/Waiting"
        waits:
          description: How many waits there have been
          format: int64
          type: integer
      required:
        - phase
        - phases
      type: object
    NCCLRuns:
      additionalProperties: false
      properties:
        disabled:
          description: The same with NCCL_IB_DISABLE=1
          type: string
        normal:
          description: The test as jobs run it
          type: string
      required:
        - normal
        - disabled
      type: object
    NetBox:
      additionalProperties: false
      properties:
        token:
          description: Used for this request, and not stored
          type: string
          writeOnly: true
        url:
          description: A query such as ?site=pod1 selects devices
          type: string
      required:
        - url
      type: object
    PasswordRequest:
      additionalProperties: false
      properties:
        current:
          type: string
          writeOnly: true
        new:
          minLength: 1
          type: string
          writeOnly: true
      required:
        - current
        - new
      type: object
    PathHop:
      additionalProperties: false
      properties:
        cnp_queue:
          format: int64
          type: integer
        device:
          type: string
        dscp:
          format: int64
          type: integer
        ecn:
          description: The curve, off or drops; on switch egress only
          type: string
        egress:
          description: The packet leaves by this port; the next hop is the other end of the link
          type: boolean
        mtu:
          description: IP MTU
          format: int64
          type: integer
        peer_link:
          type: boolean
        pfc:
          description: At ingress, congestion sends a pause; at egress, a pause stops the queue
          type: boolean
        port:
          type: string
        priority:
          format: int64
          type: integer
        problems:
          items:
            $ref: "#/components/schemas/PathProblem"
          type:
            - array
            - "null"
        queue:
          format: int64
          type: integer
        step:
          description: Links from the sender, counted from 1; parallel links share one
          format: int64
          type: integer
        verdict:
          enum:
            - protected
            - unknown
            - unprotected
          type: string
      required:
        - step
        - device
        - port
        - egress
        - verdict
      type: object
    PathPairs:
      additionalProperties: false
      properties:
        nics:
          format: int64
          type: integer
        protected:
          format: int64
          type: integer
        total:
          description: "The pairs that the cabling joins: protected, unprotected and unknown"
          format: int64
          type: integer
        unconnected:
          format: int64
          type: integer
        unknown:
          format: int64
          type: integer
        unprotected:
          format: int64
          type: integer
      required:
        - nics
        - total
        - protected
        - unprotected
        - unknown
      type: object
    PathProblem:
      additionalProperties: false
      properties:
        message:
          type: string
        rule:
          type: string
      required:
        - rule
        - message
      type: object
    PathTrace:
      additionalProperties: false
      properties:
        back:
          items:
            $ref: "#/components/schemas/PathHop"
          type:
            - array
            - "null"
        forward:
          items:
            $ref: "#/components/schemas/PathHop"
          type:
            - array
            - "null"
        from:
          description: host:port
          type: string
        pairs:
          $ref: "#/components/schemas/PathPairs"
        to:
          description: host:port
          type: string
        verdict:
          enum:
            - protected
            - unknown
            - unprotected
            - unconnected
          type: string
      required:
        - from
        - to
        - verdict
        - pairs
        - forward
        - back
      type: object
    Phase:
      additionalProperties: false
      properties:
        census:
          description: The stored list of queue pairs that must end
          type: string
        confirmed:
          items:
            type: string
          type:
            - array
            - "null"
        kind:
          type: string
        number:
          format: int64
          type: integer
        plan:
          description: The stored plan that was made when the phase started
          type: string
        state:
          enum:
            - pending
            - running
            - waiting
            - verifying
            - done
            - turning
            - undoing
            - returning
            - undone
          type: string
        title:
          type: string
      required:
        - number
        - kind
        - title
        - state
      type: object
    Pins:
      additionalProperties: false
      properties:
        device:
          type: string
        fingerprints:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - device
        - fingerprints
      type: object
    PlanChange:
      additionalProperties: false
      properties:
        defaults:
          items:
            type: string
          type:
            - array
            - "null"
        devices:
          items:
            type: string
          type:
            - array
            - "null"
        disruption:
          type: string
        irreversible:
          items:
            type: string
          type:
            - array
            - "null"
        names:
          description: What the placeholders in the texts stand for, where the devices differ only in such names
          items:
            $ref: "#/components/schemas/PlanName"
          type:
            - array
            - "null"
        phase:
          format: int64
          type: integer
        platform:
          type: string
        replaces:
          type: string
        steps:
          items:
            $ref: "#/components/schemas/DeviceStep"
          type:
            - array
            - "null"
        undo:
          items:
            $ref: "#/components/schemas/DeviceStep"
          type:
            - array
            - "null"
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - platform
        - devices
        - steps
        - undo
        - disruption
      type: object
    PlanDevice:
      additionalProperties: false
      properties:
        change:
          format: int64
          type: integer
        intent:
          type: string
        knobs:
          additionalProperties:
            type: string
          type: object
        name:
          type: string
        patch:
          type: string
        reason:
          type: string
        snapshot:
          description: What the plan saw
          type: string
        status:
          enum:
            - change
            - unchanged
            - refused
            - unread
            - excluded
          type: string
        unsaved:
          type: boolean
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - name
        - status
        - change
      type: object
    PlanInfo:
      additionalProperties: false
      properties:
        author:
          type: string
        contract:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        id:
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        request:
          $ref: "#/components/schemas/PlanRequest"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        summary:
          $ref: "#/components/schemas/PlanSummary"
        within:
          $ref: "#/components/schemas/Within"
          description: The migration whose current phase the plan keeps to
      required:
        - request
        - summary
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    PlanInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/PlanInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    PlanManual:
      additionalProperties: false
      properties:
        commands:
          description: For a device that had the earlier settings and is otherwise factory-fresh
          items:
            type: string
          type:
            - array
            - "null"
        devices:
          description: Empty for the hosts that the fabric document does not list
          items:
            type: string
          type:
            - array
            - "null"
        platform:
          description: The platform that the commands are for
          type: string
        read:
          description: The rollout reads them, and so needs no confirmation
          type: boolean
        settings:
          description: What they must do from now on
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - devices
        - settings
      type: object
    PlanName:
      additionalProperties: false
      properties:
        devices:
          items:
            type: string
          type:
            - array
            - "null"
        placeholder:
          type: string
        value:
          type: string
      required:
        - placeholder
        - value
        - devices
      type: object
    PlanPhase:
      additionalProperties: false
      properties:
        devices:
          items:
            $ref: "#/components/schemas/PlanDevice"
          type:
            - array
            - "null"
        disruption:
          type: string
        idle:
          type: boolean
        invariant:
          $ref: "#/components/schemas/MigrateVerdict"
          description: Absent where the phase only waits, or nothing is protected yet
        kind:
          enum:
            - direct
            - prepare
            - expand
            - pfc
            - tune
            - mtu
            - move
            - drain
            - stop
            - remap
            - contract
          type: string
        live:
          description: The markings that queue pairs may use during the phase
          items:
            $ref: "#/components/schemas/MigrateFlow"
          type:
            - array
            - "null"
        manual:
          description: What a person must do on devices that are not ours to write
          items:
            $ref: "#/components/schemas/PlanManual"
          type:
            - array
            - "null"
        number:
          format: int64
          type: integer
        reverse:
          description: "What a rollback waits for: stop before undoing the phase, or drain after"
          type: string
        stage:
          $ref: "#/components/schemas/MigrateStage"
          description: The service's own bookkeeping
        title:
          type: string
      required:
        - number
        - disruption
        - devices
        - kind
        - title
        - stage
      type: object
    PlanRequest:
      additionalProperties: false
      properties:
        canary:
          description: Start with one device of each platform and role (default true)
          type: boolean
        concurrency:
          description: Devices pushed or read at once (default 50)
          format: int64
          type: integer
        direct:
          description: Skip the phases of a migration, for a maintenance window
          type: boolean
        draft:
          description: A contract, as YAML or JSON, to plan for without storing it; such a plan cannot be carried out
          type: string
        group_by:
          description: A label whose devices go in the same wave
          type: string
        outage:
          description: Allow MTU changes on OSPF, IS-IS, MLAG and vPC links
          type: boolean
        restore:
          description: A snapshot to bring its device back to, instead of the contract
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
        spare_dscp:
          description: The DSCP to go through where one in use changes priority
          format: int64
          maximum: 63
          minimum: 0
          type: integer
        stored:
          description: Plan from the newest snapshots without logging in
          type: boolean
        tuning:
          $ref: "#/components/schemas/ContractTuning"
          description: Values to plan in place of the contract's, as a trial does
        waves:
          description: Sizes after the canary; the last repeats (default 10%, 30%, 100%)
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    PlanSummary:
      additionalProperties: false
      properties:
        changed:
          format: int64
          type: integer
        disruption:
          type: string
        refused:
          format: int64
          type: integer
        unchanged:
          format: int64
          type: integer
        unread:
          format: int64
          type: integer
      required:
        - changed
        - unchanged
        - refused
        - unread
        - disruption
      type: object
    PlanView:
      additionalProperties: false
      properties:
        author:
          type: string
        changed:
          format: int64
          type: integer
        changes:
          items:
            $ref: "#/components/schemas/PlanChange"
          type:
            - array
            - "null"
        contract:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        devices:
          items:
            $ref: "#/components/schemas/PlanDevice"
          type:
            - array
            - "null"
        disruption:
          type: string
        error:
          type: string
        fabric:
          type: string
        hash:
          type: string
        id:
          type: string
        invariant:
          $ref: "#/components/schemas/MigrateVerdict"
          description: Of a change that is made in one step
        migration:
          $ref: "#/components/schemas/MigrateRoute"
        phases:
          description: Empty where the change is made in one step
          items:
            $ref: "#/components/schemas/PlanPhase"
          type:
            - array
            - "null"
        progress:
          $ref: "#/components/schemas/Progress"
        refused:
          format: int64
          type: integer
        request:
          $ref: "#/components/schemas/PlanRequest"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        summary:
          $ref: "#/components/schemas/PlanSummary"
        unchanged:
          format: int64
          type: integer
        unread:
          format: int64
          type: integer
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
        waves:
          items:
            $ref: "#/components/schemas/PlanWave"
          type:
            - array
            - "null"
        within:
          $ref: "#/components/schemas/Within"
          description: The migration whose current phase the plan keeps to
      required:
        - request
        - summary
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
        - hash
        - changes
        - devices
        - waves
        - changed
        - unchanged
        - refused
        - unread
        - disruption
      type: object
    PlanWave:
      additionalProperties: false
      properties:
        canary:
          type: boolean
        devices:
          items:
            type: string
          type:
            - array
            - "null"
        disruption:
          type: string
        hosts:
          items:
            type: string
          type:
            - array
            - "null"
        phase:
          format: int64
          type: integer
      required:
        - devices
        - disruption
      type: object
    PlatformPreview:
      additionalProperties: false
      properties:
        defaults:
          items:
            type: string
          type:
            - array
            - "null"
        device:
          description: The device that stands for the platform
          type: string
        disruption:
          type: string
        files:
          items:
            $ref: "#/components/schemas/RenderFile"
          type:
            - array
            - "null"
        irreversible:
          items:
            type: string
          type:
            - array
            - "null"
        platform:
          type: string
        ports:
          items:
            type: string
          type:
            - array
            - "null"
        refusal:
          description: Why the platform cannot meet the contract
          type: string
        steps:
          items:
            $ref: "#/components/schemas/DeviceStep"
          type:
            - array
            - "null"
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - platform
        - ports
        - steps
        - disruption
      type: object
    PortRates:
      additionalProperties: false
      properties:
        device:
          type: string
        port:
          type: string
        values:
          additionalProperties:
            format: double
            type: number
          type: object
      required:
        - device
        - port
        - values
      type: object
    Preset:
      additionalProperties: false
      properties:
        name:
          type: string
        source:
          description: The YAML, for this fabric
          type: string
      required:
        - name
        - source
      type: object
    Progress:
      additionalProperties: false
      properties:
        done:
          format: int64
          type: integer
        total:
          format: int64
          type: integer
      required:
        - done
        - total
      type: object
    Push:
      additionalProperties: false
      properties:
        after:
          description: The snapshot of the last read-back
          type: string
        again:
          type: boolean
        attempt:
          format: int64
          type: integer
        attention:
          type: string
        before:
          description: The snapshot from just before the first write
          type: string
        device:
          type: string
        error:
          type: string
        failure:
          type: string
        id:
          type: string
        job:
          $ref: "#/components/schemas/PushJob"
        revert_by:
          format: date-time
          type: string
        rollout:
          type: string
        sent_undo:
          type: boolean
        started_at:
          format: date-time
          type: string
        state:
          type: string
        transient:
          items:
            $ref: "#/components/schemas/ConfEntry"
          type:
            - array
            - "null"
        undoing:
          type: boolean
        updated_at:
          format: date-time
          type: string
        wave:
          format: int64
          type: integer
      required:
        - id
        - rollout
        - wave
        - device
        - job
        - started_at
        - updated_at
        - state
      type: object
    PushJob:
      additionalProperties: false
      properties:
        allow:
          type: string
        attempts:
          format: int64
          type: integer
        continues:
          type: string
        intent:
          type: string
        knobs:
          additionalProperties:
            type: string
          type: object
        mend:
          type: boolean
        patch:
          type: string
        snapshot:
          description: What the plan saw
          type: string
        transient:
          items:
            $ref: "#/components/schemas/ConfEntry"
          type:
            - array
            - "null"
        undo:
          type: boolean
      required:
        - allow
      type: object
    PushPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Push"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    PushView:
      additionalProperties: false
      properties:
        after:
          description: The snapshot of the last read-back
          type: string
        again:
          type: boolean
        attempt:
          format: int64
          type: integer
        attention:
          type: string
        before:
          description: The snapshot from just before the first write
          type: string
        device:
          type: string
        diff:
          description: From the before-snapshot to the after-snapshot
          type: string
        error:
          type: string
        fabric:
          type: string
        failure:
          type: string
        id:
          type: string
        job:
          $ref: "#/components/schemas/PushJob"
        revert_by:
          format: date-time
          type: string
        rollout:
          type: string
        sent_undo:
          type: boolean
        started_at:
          format: date-time
          type: string
        state:
          type: string
        transcript:
          items:
            $ref: "#/components/schemas/DeviceExchange"
          type:
            - array
            - "null"
        transient:
          items:
            $ref: "#/components/schemas/ConfEntry"
          type:
            - array
            - "null"
        undoing:
          type: boolean
        updated_at:
          format: date-time
          type: string
        wave:
          format: int64
          type: integer
      required:
        - fabric
        - transcript
        - id
        - rollout
        - wave
        - device
        - job
        - started_at
        - updated_at
        - state
      type: object
    QosFault:
      additionalProperties: false
      properties:
        message:
          type: string
        ports:
          items:
            type: string
          type:
            - array
            - "null"
        remedy:
          type: string
        rule:
          type: string
        unknown:
          type: boolean
      required:
        - rule
        - message
      type: object
    QosFirmwareSetting:
      additionalProperties: false
      properties:
        current:
          format: int64
          type: integer
        name:
          type: string
        next_boot:
          format: int64
          type: integer
      required:
        - name
      type: object
    QosGID:
      additionalProperties: false
      properties:
        addr:
          format: ip
          type: string
        index:
          format: int64
          type: integer
        netdev:
          type: string
        version:
          format: int64
          type: integer
      required:
        - index
        - version
        - addr
      type: object
    QosHost:
      additionalProperties: false
      properties:
        job:
          $ref: "#/components/schemas/QosJob"
        lldpad:
          type: boolean
        managed_by:
          type: string
        markings:
          items:
            $ref: "#/components/schemas/QosMarking"
          type:
            - array
            - "null"
        nccl:
          additionalProperties:
            type: string
          type: object
        netns_exclusive:
          type: boolean
        persistent:
          type: boolean
        tests:
          items:
            $ref: "#/components/schemas/QosTest"
          type:
            - array
            - "null"
      type: object
    QosJob:
      additionalProperties: false
      properties:
        devices:
          items:
            type: string
          type:
            - array
            - "null"
        env:
          additionalProperties:
            type: string
          type: object
        gpudirect:
          type: boolean
        rdma:
          type: boolean
        timeouts:
          format: int64
          type: integer
      type: object
    QosMarking:
      additionalProperties: false
      properties:
        forced:
          type: boolean
        source:
          type: string
        tos:
          format: int64
          type: integer
      required:
        - source
        - tos
      type: object
    QosNIC:
      additionalProperties: false
      properties:
        cm_tos:
          format: int64
          type: integer
        cm_version:
          format: int64
          type: integer
        cnp_dscp:
          format: int64
          type: integer
        cnp_priority:
          format: int64
          type: integer
        device:
          type: string
        driver:
          type: string
        firmware:
          type: string
        forced_tos:
          format: int64
          type: integer
        gids:
          items:
            $ref: "#/components/schemas/QosGID"
          type:
            - array
            - "null"
        model:
          type: string
        np:
          format: int32
          maximum: 255
          minimum: 0
          type: integer
        nv:
          items:
            $ref: "#/components/schemas/QosFirmwareSetting"
          type:
            - array
            - "null"
        params:
          additionalProperties:
            format: int64
            type: integer
          type: object
        pcie:
          $ref: "#/components/schemas/QosPCIe"
        ready:
          type: boolean
        retry:
          $ref: "#/components/schemas/QosRetryLimit"
        rp:
          format: int32
          maximum: 255
          minimum: 0
          type: integer
        unread:
          items:
            type: string
          type:
            - array
            - "null"
        vfs:
          format: int64
          type: integer
        ztr:
          type: boolean
      type: object
    QosPCIe:
      additionalProperties: false
      properties:
        address:
          type: string
        max_speed:
          format: double
          type: number
        max_width:
          format: int64
          type: integer
        numa:
          format: int64
          type: integer
        speed:
          format: double
          type: number
        width:
          format: int64
          type: integer
      type: object
    QosRetryLimit:
      additionalProperties: false
      properties:
        limit:
          format: int64
          type: integer
        period:
          format: int64
          type: integer
      required:
        - limit
        - period
      type: object
    QosTest:
      additionalProperties: false
      properties:
        device:
          type: string
        ethernet:
          type: boolean
        gbps:
          format: double
          type: number
        gid_index:
          format: int64
          type: integer
        latency_us:
          format: double
          type: number
        mtu:
          format: int64
          type: integer
        name:
          type: string
        rdma_cm:
          type: boolean
        tos:
          format: int64
          type: integer
      required:
        - name
      type: object
    RenderFile:
      additionalProperties: false
      properties:
        name:
          type: string
        text:
          type: string
      required:
        - name
        - text
      type: object
    ReplaceRequest:
      additionalProperties: false
      properties:
        fingerprints:
          description: The new unit's reviewed identities; leave them out if it is trusted already
          items:
            type: string
          type:
            - array
            - "null"
        snapshot:
          description: "The predecessor's snapshot (default: the newest that meets the contract)"
          type: string
      type: object
    Replacement:
      additionalProperties: false
      properties:
        cabling:
          description: Where the new unit's links are not as the fabric says
          items:
            type: string
          type:
            - array
            - "null"
        new:
          $ref: "#/components/schemas/Unit"
        old:
          $ref: "#/components/schemas/Unit"
        plan:
          $ref: "#/components/schemas/PlanInfo"
        snapshot:
          $ref: "#/components/schemas/Snapshot"
          description: The predecessor's
        warnings:
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - snapshot
        - old
        - new
        - cabling
        - plan
      type: object
    ReportChange:
      additionalProperties: false
      properties:
        devices:
          description: A hostlist
          type: string
        diff:
          description: From the snapshot before the push to the one read back after it
          type: string
        error:
          type: string
        state:
          type: string
      required:
        - devices
        - state
      type: object
    ReportCheck:
      additionalProperties: false
      properties:
        after:
          format: double
          type: number
        before:
          description: Per second, over all watched ports
          format: double
          type: number
        details:
          items:
            type: string
          type:
            - array
            - "null"
        name:
          type: string
        verdict:
          type: string
      required:
        - name
        - verdict
      type: object
    ReportDecision:
      additionalProperties: false
      properties:
        action:
          type: string
        actor:
          type: string
        at:
          format: date-time
          type: string
        detail:
          type: string
      required:
        - at
        - actor
        - action
      type: object
    ReportRecord:
      additionalProperties: false
      properties:
        allowed:
          description: The worst disruption consented to
          type: string
        author:
          type: string
        decisions:
          description: Approvals, overrides and every other action by a person
          items:
            $ref: "#/components/schemas/ReportDecision"
          type:
            - array
            - "null"
        fabric:
          type: string
        goal:
          description: The contract version or the snapshot that it was to reach
          type: string
        not_checked:
          items:
            type: string
          type:
            - array
            - "null"
        plan:
          type: string
        plan_hash:
          type: string
        planner:
          type: string
        reason:
          type: string
        rollout:
          type: string
        started:
          format: date-time
          type: string
        state:
          type: string
        status:
          type: string
        updated:
          format: date-time
          type: string
        waves:
          items:
            $ref: "#/components/schemas/ReportWave"
          type:
            - array
            - "null"
      required:
        - rollout
        - fabric
        - state
        - status
        - goal
        - author
        - planner
        - plan
        - plan_hash
        - allowed
        - started
        - updated
        - decisions
        - waves
        - not_checked
      type: object
    ReportWave:
      additionalProperties: false
      properties:
        changes:
          items:
            $ref: "#/components/schemas/ReportChange"
          type:
            - array
            - "null"
        checks:
          items:
            $ref: "#/components/schemas/ReportCheck"
          type:
            - array
            - "null"
        gate:
          type: string
        title:
          type: string
      required:
        - title
        - gate
        - changes
      type: object
    Rollout:
      additionalProperties: false
      properties:
        author:
          type: string
        concurrency:
          format: int64
          type: integer
        control:
          $ref: "#/components/schemas/Control"
          description: The service's own bookkeeping
        created_at:
          format: date-time
          type: string
        decisions:
          items:
            $ref: "#/components/schemas/Decision"
          type:
            - array
            - "null"
        fabric:
          type: string
        held:
          items:
            type: string
          type:
            - array
            - "null"
        id:
          type: string
        migration:
          $ref: "#/components/schemas/Migration"
          description: Where a plan with phases stands
        options:
          $ref: "#/components/schemas/RolloutOptions"
        plan:
          type: string
        plan_hash:
          type: string
        skipped:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - awaiting-approval
            - running
            - rolling-back
            - paused
            - succeeded
            - failed
            - aborted
            - rolled-back
          type: string
        status:
          type: string
        updated_at:
          format: date-time
          type: string
        waves:
          items:
            $ref: "#/components/schemas/Wave"
          type:
            - array
            - "null"
        within:
          $ref: "#/components/schemas/Within"
          description: The waiting migration during which this rollout mends devices
      required:
        - id
        - fabric
        - state
        - status
        - plan
        - plan_hash
        - author
        - options
        - concurrency
        - created_at
        - updated_at
        - waves
        - control
      type: object
    RolloutOptions:
      additionalProperties: false
      properties:
        accept_unprotected:
          description: Go ahead although no order keeps RoCE traffic protected
          type: boolean
        allow:
          description: The worst disruption consented to
          enum:
            - none
            - loss
            - flap
            - reboot
          type: string
        emergency:
          description: A reason to pass windows, freezes and the soak; for admins
          type: string
        max_pauses:
          description: Pause frames per second that a port may always have (default 2000)
          format: int64
          type: integer
        no_gates:
          type: boolean
        on_failure:
          description: Default rollback-wave
          enum:
            - pause
            - rollback-wave
            - rollback-all
          type: string
        on_inconclusive:
          description: Default pause
          enum:
            - pause
            - continue
          type: string
        partial:
          description: Go ahead although the plan refuses some devices
          type: boolean
        promote:
          description: "manual: wait for a person after each wave"
          enum:
            - auto
            - manual
          type: string
        reason:
          description: Why, for the change record
          type: string
        recover:
          description: How long links and neighbours may take to come back (default 2m)
          type: string
        sample:
          description: The least time between two counter readings (default 10s)
          type: string
        soak:
          description: How long counters are watched after a wave (default 1m)
          type: string
        start_at:
          format: date-time
          type: string
      type: object
    RolloutOrder:
      additionalProperties: false
      properties:
        allow:
          description: "For rollback and resume: more consent than the rollout had"
          enum:
            - none
            - loss
            - flap
            - reboot
          type: string
        devices:
          description: "For skip, and for retry (default: all that failed)"
          items:
            type: string
          type:
            - array
            - "null"
        plan_hash:
          description: "For approve: the hash of the plan that was reviewed"
          type: string
        reason:
          description: Needed to skip a device and to override a failed gate
          type: string
        wait:
          description: "For confirm: the number of the migration's wait"
          format: int64
          type: integer
        wave:
          description: "For rollback: only this wave"
          format: int64
          type: integer
      type: object
    RolloutPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Rollout"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    RolloutRequest:
      additionalProperties: false
      properties:
        accept_unprotected:
          description: Go ahead although no order keeps RoCE traffic protected
          type: boolean
        allow:
          description: The worst disruption consented to
          enum:
            - none
            - loss
            - flap
            - reboot
          type: string
        emergency:
          description: A reason to pass windows, freezes and the soak; for admins
          type: string
        max_pauses:
          description: Pause frames per second that a port may always have (default 2000)
          format: int64
          type: integer
        no_gates:
          type: boolean
        on_failure:
          description: Default rollback-wave
          enum:
            - pause
            - rollback-wave
            - rollback-all
          type: string
        on_inconclusive:
          description: Default pause
          enum:
            - pause
            - continue
          type: string
        partial:
          description: Go ahead although the plan refuses some devices
          type: boolean
        plan:
          type: string
        promote:
          description: "manual: wait for a person after each wave"
          enum:
            - auto
            - manual
          type: string
        reason:
          description: Why, for the change record
          type: string
        recover:
          description: How long links and neighbours may take to come back (default 2m)
          type: string
        sample:
          description: The least time between two counter readings (default 10s)
          type: string
        soak:
          description: How long counters are watched after a wave (default 1m)
          type: string
        start_at:
          format: date-time
          type: string
      required:
        - plan
      type: object
    RolloutView:
      additionalProperties: false
      properties:
        author:
          type: string
        concurrency:
          format: int64
          type: integer
        control:
          $ref: "#/components/schemas/Control"
          description: The service's own bookkeeping
        created_at:
          format: date-time
          type: string
        decisions:
          items:
            $ref: "#/components/schemas/Decision"
          type:
            - array
            - "null"
        fabric:
          type: string
        held:
          items:
            type: string
          type:
            - array
            - "null"
        id:
          type: string
        migration:
          $ref: "#/components/schemas/Migration"
          description: Where a plan with phases stands
        options:
          $ref: "#/components/schemas/RolloutOptions"
        plan:
          type: string
        plan_hash:
          type: string
        skipped:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - awaiting-approval
            - running
            - rolling-back
            - paused
            - succeeded
            - failed
            - aborted
            - rolled-back
          type: string
        status:
          type: string
        tallies:
          additionalProperties:
            additionalProperties:
              format: int64
              type: integer
            type: object
          description: By wave number, the count of pushes in each state
          type: object
        updated_at:
          format: date-time
          type: string
        waves:
          items:
            $ref: "#/components/schemas/Wave"
          type:
            - array
            - "null"
        within:
          $ref: "#/components/schemas/Within"
          description: The waiting migration during which this rollout mends devices
      required:
        - tallies
        - id
        - fabric
        - state
        - status
        - plan
        - plan_hash
        - author
        - options
        - concurrency
        - created_at
        - updated_at
        - waves
        - control
      type: object
    RuleTally:
      additionalProperties: false
      properties:
        fail:
          format: int64
          type: integer
        not_applicable:
          format: int64
          type: integer
        pass:
          format: int64
          type: integer
        rule:
          type: string
        unknown:
          format: int64
          type: integer
      required:
        - rule
        - pass
        - fail
        - not_applicable
        - unknown
      type: object
    SampleRequest:
      additionalProperties: false
      properties:
        sample:
          description: "The time between the two readings (default: the fabric's)"
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    Sampling:
      additionalProperties: false
      properties:
        every:
          description: Default 5m
          type: string
        fabric:
          type: string
        keep:
          description: How long samples are kept (default 24h)
          type: string
        latest:
          $ref: "#/components/schemas/LatestRates"
        next_at:
          format: date-time
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - fabric
        - next_at
        - latest
      type: object
    SamplingRequest:
      additionalProperties: false
      properties:
        every:
          description: Default 5m
          type: string
        keep:
          description: How long samples are kept (default 24h)
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    Schedule:
      additionalProperties: false
      properties:
        author:
          type: string
        cron:
          description: Five fields, such as 0 2 * * *
          type: string
        fabric:
          type: string
        id:
          type: string
        last_audit:
          type: string
        next_at:
          format: date-time
          type: string
        sample:
          description: "The time between the two counter readings (default: the fabric's); 0s reads none"
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
        stored:
          description: Judge the newest snapshots without logging in
          type: boolean
        zone:
          description: An IANA time zone (default UTC)
          type: string
      required:
        - id
        - fabric
        - author
        - next_at
        - cron
      type: object
    SchedulePage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Schedule"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    ScheduleRequest:
      additionalProperties: false
      properties:
        cron:
          description: Five fields, such as 0 2 * * *
          type: string
        sample:
          description: "The time between the two counter readings (default: the fabric's); 0s reads none"
          type: string
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
        stored:
          description: Judge the newest snapshots without logging in
          type: boolean
        zone:
          description: An IANA time zone (default UTC)
          type: string
      required:
        - cron
      type: object
    SecretValue:
      additionalProperties: false
      properties:
        env:
          type: string
        file:
          type: string
        value:
          type: string
      type: object
    Snapshot:
      additionalProperties: false
      properties:
        derived:
          description: SHA-256
          type: string
        device:
          type: string
        fabric:
          type: string
        facts:
          description: SHA-256
          type: string
        id:
          type: string
        platform:
          type: string
        reason:
          description: What first read it
          type: string
        seen_at:
          description: When the device last had exactly this
          format: date-time
          type: string
        settings:
          description: SHA-256
          type: string
        taken_at:
          format: date-time
          type: string
      required:
        - id
        - fabric
        - device
        - platform
        - reason
        - taken_at
        - seen_at
        - facts
        - settings
        - derived
      type: object
    SnapshotPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Snapshot"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    SnapshotText:
      additionalProperties: false
      properties:
        derived:
          description: SHA-256
          type: string
        device:
          type: string
        fabric:
          type: string
        facts:
          description: SHA-256
          type: string
        id:
          type: string
        platform:
          type: string
        reason:
          description: What first read it
          type: string
        seen_at:
          description: When the device last had exactly this
          format: date-time
          type: string
        settings:
          description: SHA-256
          type: string
        taken_at:
          format: date-time
          type: string
        text:
          type: string
      required:
        - text
        - id
        - fabric
        - device
        - platform
        - reason
        - taken_at
        - seen_at
        - facts
        - settings
        - derived
      type: object
    Stored:
      additionalProperties: false
      properties:
        changes:
          $ref: "#/components/schemas/FabricChanges"
        kind:
          type: string
        name:
          type: string
        outcome:
          enum:
            - created
            - updated
            - unchanged
          type: string
        version:
          format: int64
          type: integer
      required:
        - kind
        - name
        - outcome
      type: object
    Survey:
      additionalProperties: false
      properties:
        author:
          type: string
        created_at:
          format: date-time
          type: string
        error:
          type: string
        fabric:
          type: string
        from:
          type: string
        id:
          type: string
        kind:
          enum:
            - discovery
            - checkup
            - storm
            - advice
            - validation
          type: string
        progress:
          $ref: "#/components/schemas/Progress"
        sample:
          type: string
        seconds:
          format: int64
          type: integer
        select:
          items:
            type: string
          type:
            - array
            - "null"
        state:
          enum:
            - running
            - ready
            - failed
          type: string
        to:
          type: string
      required:
        - kind
        - id
        - fabric
        - state
        - author
        - created_at
        - progress
      type: object
    SurveyPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Survey"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    SurveyRequest:
      additionalProperties: false
      properties:
        select:
          description: Names, or role=, platform= and label terms; none means every device
          items:
            type: string
          type:
            - array
            - "null"
      type: object
    Token:
      additionalProperties: false
      properties:
        created_at:
          format: date-time
          type: string
        expires_at:
          format: date-time
          type: string
        id:
          type: string
        issuer:
          description: Who made it
          type: string
        name:
          type: string
        owner:
          description: The user that it acts as
          type: string
        scope:
          description: It may do what both this and its owner's grants allow
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
      required:
        - id
        - name
        - owner
        - scope
        - issuer
        - created_at
        - expires_at
      type: object
    TokenPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Token"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    TokenRequest:
      additionalProperties: false
      properties:
        expires_at:
          description: "Default: in 30 days"
          format: date-time
          type: string
        name:
          description: What it is for
          type: string
        owner:
          description: "The user that it acts as (default: you)"
          type: string
        scope:
          description: "Default: the owner's grants as they are now"
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
      required:
        - name
      type: object
    TraceRequest:
      additionalProperties: false
      properties:
        from:
          description: host or host:port
          type: string
        stored:
          description: Use the newest snapshots without logging in; a viewer may
          type: boolean
        to:
          description: host or host:port
          type: string
      required:
        - from
        - to
      type: object
    Trend:
      additionalProperties: false
      properties:
        device:
          type: string
        points:
          description: Oldest first
          items:
            $ref: "#/components/schemas/TrendPoint"
          type:
            - array
            - "null"
        port:
          type: string
      required:
        - device
        - port
        - points
      type: object
    TrendPoint:
      additionalProperties: false
      properties:
        at:
          format: date-time
          type: string
        values:
          additionalProperties:
            format: double
            type: number
          type: object
      required:
        - at
        - values
      type: object
    Trial:
      additionalProperties: false
      properties:
        author:
          type: string
        before:
          additionalProperties:
            additionalProperties:
              format: double
              type: number
            type: object
          description: By device
          type: object
        contract:
          description: The version that it started from
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        fabric:
          type: string
        id:
          type: string
        promoted:
          description: The version that has its values
          format: int64
          type: integer
        request:
          $ref: "#/components/schemas/TrialRequest"
        results:
          items:
            $ref: "#/components/schemas/DiagnoseComparison"
          type:
            - array
            - "null"
        rollout:
          type: string
        state:
          enum:
            - running
            - measured
            - promoted
            - failed
            - undoing
            - undone
          type: string
        status:
          description: What it is doing, or why it stopped
          type: string
      required:
        - id
        - fabric
        - state
        - status
        - author
        - created_at
        - request
        - contract
      type: object
    TrialPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/Trial"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    TrialRequest:
      additionalProperties: false
      properties:
        rollout:
          $ref: "#/components/schemas/RolloutOptions"
        sample:
          description: "How long each of the two measurements takes (default: the fabric's sample)"
          type: string
        select:
          description: "The canary: names, or role=, platform= and label terms"
          items:
            type: string
          type:
            - array
            - "null"
        tuning:
          $ref: "#/components/schemas/ContractTuning"
      required:
        - select
        - tuning
      type: object
    TrialUndo:
      additionalProperties: false
      properties:
        allow:
          enum:
            - none
            - loss
            - flap
            - reboot
          type: string
      type: object
    TrustRequest:
      additionalProperties: false
      properties:
        devices:
          items:
            $ref: "#/components/schemas/Pins"
          type:
            - array
            - "null"
      required:
        - devices
      type: object
    Undo:
      additionalProperties: false
      properties:
        dealt:
          type: boolean
        done:
          type: boolean
        reason:
          type: string
        wave:
          format: int64
          type: integer
      required:
        - reason
      type: object
    Unit:
      additionalProperties: false
      properties:
        model:
          type: string
        release:
          type: string
      required:
        - model
        - release
      type: object
    UserEdit:
      additionalProperties: false
      properties:
        disabled:
          type: boolean
        grants:
          items:
            $ref: "#/components/schemas/AuthGrant"
          type: array
        password:
          type: string
          writeOnly: true
      type: object
    UserInfo:
      additionalProperties: false
      properties:
        created_at:
          format: date-time
          type: string
        disabled:
          type: boolean
        grants:
          description: For someone who signs in through OIDC, what their groups give
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
        groups:
          description: What the OIDC provider said at the last sign-in
          items:
            type: string
          type:
            - array
            - "null"
        name:
          type: string
        sign_in:
          enum:
            - password
            - oidc
            - token
          type: string
        warnings:
          description: About the roles that this request gave
          items:
            type: string
          type:
            - array
            - "null"
      required:
        - sign_in
        - name
        - grants
        - created_at
      type: object
    UserInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/UserInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    UserRequest:
      additionalProperties: false
      properties:
        grants:
          items:
            $ref: "#/components/schemas/AuthGrant"
          type:
            - array
            - "null"
        name:
          type: string
        password:
          description: Leave it out for a program that uses tokens alone
          type: string
          writeOnly: true
      required:
        - name
        - grants
      type: object
    ValidationRequest:
      additionalProperties: false
      properties:
        from:
          description: host or host:port
          type: string
        sample:
          description: "How long switches are given to update their counters (default: the fabric's sample)"
          type: string
        seconds:
          description: How long each of the two bandwidth tests fills the path (default 10, at most 60)
          format: int64
          type: integer
        to:
          description: host or host:port
          type: string
      required:
        - from
        - to
      type: object
    Waiting:
      additionalProperties: false
      properties:
        count:
          format: int64
          type: integer
        devices:
          description: The first of those that it waits for
          items:
            $ref: "#/components/schemas/Holdup"
          type:
            - array
            - "null"
        for:
          enum:
            - drain
            - stop
            - manual
            - devices
          type: string
        message:
          type: string
        number:
          description: What a confirmation must name
          format: int64
          type: integer
        since:
          format: date-time
          type: string
      required:
        - number
        - for
        - message
        - since
        - count
      type: object
    Wave:
      additionalProperties: false
      properties:
        baseline:
          description: The stored counters from before the wave
          type: string
        canary:
          type: boolean
        deferred:
          type: boolean
        devices:
          items:
            type: string
          type:
            - array
            - "null"
        disruption:
          type: string
        ended_at:
          format: date-time
          type: string
        gate:
          $ref: "#/components/schemas/GateResult"
        hosts:
          items:
            type: string
          type:
            - array
            - "null"
        number:
          format: int64
          type: integer
        phase:
          format: int64
          type: integer
        started_at:
          format: date-time
          type: string
        state:
          enum:
            - pending
            - pushing
            - soaking
            - releasing
            - done
            - dropped
          type: string
        undoes:
          format: int64
          type: integer
      required:
        - number
        - state
        - devices
        - disruption
      type: object
    WebhookInfo:
      additionalProperties: false
      properties:
        events:
          items:
            type: string
          type:
            - array
            - "null"
        fabric:
          type: string
        failed:
          format: int64
          type: integer
        format:
          enum:
            - json
            - slack
          type: string
        host:
          type: string
        name:
          type: string
        pending:
          format: int64
          type: integer
        secret:
          description: A new signing secret, shown this once
          type: string
        updated_at:
          format: date-time
          type: string
      required:
        - name
        - host
        - format
        - events
        - pending
        - failed
        - updated_at
      type: object
    WebhookInfoPage:
      additionalProperties: false
      properties:
        items:
          items:
            $ref: "#/components/schemas/WebhookInfo"
          type:
            - array
            - "null"
        next:
          type: string
      required:
        - items
      type: object
    WebhookRequest:
      additionalProperties: false
      properties:
        events:
          description: "Kinds such as rollout.failed, their first parts, or * (default: rollout, findings)"
          items:
            type: string
          type:
            - array
            - "null"
        fabric:
          description: "Default: all"
          type: string
        format:
          description: "Default: json"
          enum:
            - json
            - slack
          type: string
        new_secret:
          description: Replace the signing secret of a webhook that exists
          type: boolean
        url:
          $ref: "#/components/schemas/SecretValue"
          description: The URL as value, or the server's variable or file that holds it
      required:
        - url
      type: object
    Within:
      additionalProperties: false
      properties:
        phase:
          format: int64
          type: integer
        rollout:
          type: string
        state:
          type: string
      required:
        - rollout
        - phase
        - state
      type: object
  securitySchemes:
    token:
      scheme: bearer
      type: http
info:
  description: Plans, rolls out and audits the traffic-class contract of RoCEv2 fabrics.
  title: lossless
  version: "1"
openapi: 3.1.0
paths:
  /api/v1/audits/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-audit
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuditView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get an audit; its findings are there once it is ready
      tags:
        - Audits
      x-role: viewer
  /api/v1/audits/{id}/finding:
    get:
      description: Needs the viewer role.
      operationId: get-finding
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - explode: false
          in: query
          name: key
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Finding"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get one finding, with its evidence and remedy
      tags:
        - Audits
      x-role: viewer
  /api/v1/audits/{id}/fix:
    post:
      description: Needs the operator role.
      operationId: fix-findings
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/FixRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PlanInfo"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start a plan for the devices of some findings
      tags:
        - Audits
      x-role: operator
  /api/v1/audits/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-audit
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/AuditInfo"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow an audit until it is ready
      tags:
        - Audits
      x-role: viewer
  /api/v1/audits/{id}/report:
    get:
      description: Needs the viewer role.
      operationId: get-report
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - explode: false
          in: query
          name: format
          schema:
            default: html
            enum:
              - table
              - json
              - csv
              - junit
              - html
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                contentEncoding: base64
                type: string
          description: OK
          headers:
            Content-Security-Policy:
              schema:
                type: string
            Content-Type:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Download an audit as a file
      tags:
        - Audits
      x-role: viewer
  /api/v1/backups:
    post:
      description: Needs the admin role.
      operationId: backup
      responses:
        "200":
          content:
            application/vnd.sqlite3:
              schema:
                contentMediaType: application/octet-stream
                format: binary
                type: string
          description: The file
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Download a backup of the whole database
      tags:
        - Install
      x-role: admin
  /api/v1/checkups/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-checkup
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CheckupSurveyed"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a checkup; its result is there once it is ready
      tags:
        - Onboarding
      x-role: viewer
  /api/v1/checkups/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-checkup
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a checkup until it is ready
      tags:
        - Onboarding
      x-role: viewer
  /api/v1/credentials:
    get:
      description: Needs the admin role.
      operationId: list-credentials
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/CredentialInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the credentials, without their secrets
      tags:
        - Credentials
      x-role: admin
  /api/v1/credentials/{name}:
    delete:
      description: Needs the admin role.
      operationId: delete-credential
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a credential that no fabric uses
      tags:
        - Credentials
      x-role: admin
    put:
      description: Needs the admin role.
      operationId: put-credential
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/yaml:
            schema:
              contentMediaType: application/octet-stream
              format: binary
              type: string
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Stored"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Create or replace a credential, as YAML or JSON
      tags:
        - Credentials
      x-role: admin
  /api/v1/credentials/{name}/resume:
    post:
      description: Needs the admin role.
      operationId: resume-credential
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Let logins with a stopped credential start again
      tags:
        - Credentials
      x-role: admin
  /api/v1/discoveries/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-discovery
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiscoverySurveyed"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a discovery; its result is there once it is ready
      tags:
        - Onboarding
      x-role: viewer
  /api/v1/discoveries/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-discovery
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a discovery until it is ready
      tags:
        - Onboarding
      x-role: viewer
  /api/v1/docs:
    get:
      description: Needs no token.
      operationId: get-reference
      responses:
        "200":
          content:
            text/html:
              schema:
                contentMediaType: application/octet-stream
                format: binary
                type: string
          description: The file
          headers:
            Content-Security-Policy:
              schema:
                type: string
            Content-Type:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - {}
      summary: Read this reference as one page that needs no network
      tags:
        - Install
      x-role: none
  /api/v1/events:
    get:
      description: Needs the viewer role.
      operationId: list-events
      parameters:
        - explode: false
          in: query
          name: fabric
          schema:
            type: string
        - explode: false
          in: query
          name: subject
          schema:
            type: string
        - explode: false
          in: query
          name: actor
          schema:
            type: string
        - description: A kind, or how kinds start, such as rollout
          explode: false
          in: query
          name: kind
          schema:
            description: A kind, or how kinds start, such as rollout
            type: string
        - explode: false
          in: query
          name: since
          schema:
            format: date-time
            type: string
        - explode: false
          in: query
          name: until
          schema:
            format: date-time
            type: string
        - description: Text to find in the actor, token, kind, subject or message
          explode: false
          in: query
          name: q
          schema:
            description: Text to find in the actor, token, kind, subject or message
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/EventPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Search the event log
      tags:
        - Events
      x-role: viewer
  /api/v1/events/export:
    get:
      description: Needs the viewer role.
      operationId: export-events
      parameters:
        - explode: false
          in: query
          name: fabric
          schema:
            type: string
        - explode: false
          in: query
          name: subject
          schema:
            type: string
        - explode: false
          in: query
          name: actor
          schema:
            type: string
        - description: A kind, or how kinds start, such as rollout
          explode: false
          in: query
          name: kind
          schema:
            description: A kind, or how kinds start, such as rollout
            type: string
        - explode: false
          in: query
          name: since
          schema:
            format: date-time
            type: string
        - explode: false
          in: query
          name: until
          schema:
            format: date-time
            type: string
        - description: Text to find in the actor, token, kind, subject or message
          explode: false
          in: query
          name: q
          schema:
            description: Text to find in the actor, token, kind, subject or message
            type: string
        - explode: false
          in: query
          name: format
          schema:
            default: jsonl
            enum:
              - jsonl
              - csv
            type: string
      responses:
        "200":
          content:
            application/jsonl:
              schema:
                contentMediaType: application/octet-stream
                format: binary
                type: string
            text/csv:
              schema:
                contentMediaType: application/octet-stream
                format: binary
                type: string
          description: The file
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Download every event that matches
      tags:
        - Events
      x-role: viewer
  /api/v1/fabrics:
    get:
      description: Needs the viewer role.
      operationId: list-fabrics
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FabricInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the fabrics
      tags:
        - Fabrics
      x-role: viewer
  /api/v1/fabrics/{fabric}:
    delete:
      description: Needs the admin role.
      operationId: delete-fabric
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a fabric and all its history but the events
      tags:
        - Fabrics
      x-role: admin
    get:
      description: Needs the viewer role.
      operationId: get-fabric
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Fabric"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a fabric's document
      tags:
        - Fabrics
      x-role: viewer
    put:
      description: Needs the operator role.
      operationId: put-fabric
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The ETag of the version that was edited
          in: header
          name: If-Match
          schema:
            description: The ETag of the version that was edited
            type: string
      requestBody:
        content:
          application/yaml:
            schema:
              contentMediaType: application/octet-stream
              format: binary
              type: string
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Stored"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Create or wholly replace a fabric, as YAML or JSON
      tags:
        - Fabrics
      x-role: operator
  /api/v1/fabrics/{fabric}/audits:
    get:
      description: Needs the viewer role.
      operationId: list-audits
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
        - description: Only the finished audits that read every device
          explode: false
          in: query
          name: whole
          schema:
            description: Only the finished audits that read every device
            type: boolean
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuditInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's audits
      tags:
        - Audits
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-audit
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/AuditRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuditInfo"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start an audit
      tags:
        - Audits
      x-role: operator
  /api/v1/fabrics/{fabric}/captures:
    post:
      description: Needs the viewer role.
      operationId: read-capture
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/CaptureFile"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiagnoseCapture"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Judge the markings in a packet capture
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/fabrics/{fabric}/checkups:
    get:
      description: Needs the viewer role.
      operationId: list-checkups
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurveyPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's checkups, newest first
      tags:
        - Onboarding
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-checkup
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SurveyRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start trying each device's name, port, identity, login, privilege and features
      tags:
        - Onboarding
      x-role: operator
  /api/v1/fabrics/{fabric}/contract:
    get:
      description: Needs the viewer role.
      operationId: get-contract
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ContractVersion"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get the newest contract
      tags:
        - Contracts
      x-role: viewer
    put:
      description: Needs the operator role.
      operationId: put-contract
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The ETag of the version that was edited
          in: header
          name: If-Match
          schema:
            description: The ETag of the version that was edited
            type: string
      requestBody:
        content:
          application/yaml:
            schema:
              contentMediaType: application/octet-stream
              format: binary
              type: string
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Stored"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Store a new version of the contract, as YAML or JSON
      tags:
        - Contracts
      x-role: operator
  /api/v1/fabrics/{fabric}/contract/presets:
    get:
      description: Needs the viewer role.
      operationId: list-presets
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                items:
                  $ref: "#/components/schemas/Preset"
                type:
                  - array
                  - "null"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List contracts to start from
      tags:
        - Contracts
      x-role: viewer
  /api/v1/fabrics/{fabric}/contract/preview:
    post:
      description: Needs the viewer role.
      operationId: preview-contract
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/yaml:
            schema:
              contentMediaType: application/octet-stream
              format: binary
              type: string
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ContractPreview"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Check a contract and render it for each platform, storing nothing
      tags:
        - Contracts
      x-role: viewer
  /api/v1/fabrics/{fabric}/contracts:
    get:
      description: Needs the viewer role.
      operationId: list-contracts
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ContractVersionPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the contract's versions
      tags:
        - Contracts
      x-role: viewer
  /api/v1/fabrics/{fabric}/contracts/{version}:
    get:
      description: Needs the viewer role.
      operationId: get-contract-version
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            format: int64
            minimum: 1
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ContractVersion"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get one version
      tags:
        - Contracts
      x-role: viewer
  /api/v1/fabrics/{fabric}/contracts/{version}/diff/{to}:
    get:
      description: Needs the viewer role.
      operationId: diff-contracts
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: version
          required: true
          schema:
            format: int64
            minimum: 1
            type: integer
        - in: path
          name: to
          required: true
          schema:
            format: int64
            minimum: 1
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Diff"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Compare two versions
      tags:
        - Contracts
      x-role: viewer
  /api/v1/fabrics/{fabric}/devices:
    get:
      description: Needs the viewer role.
      operationId: list-devices
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
        - description: Names, or role=, platform= and label terms
          explode: true
          in: query
          name: select
          schema:
            description: Names, or role=, platform= and label terms
            items:
              type: string
            type:
              - array
              - "null"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FabricDevicePage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's devices
      tags:
        - Devices
      x-role: viewer
  /api/v1/fabrics/{fabric}/devices/{device}:
    delete:
      description: Needs the operator role.
      operationId: delete-device
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a device and its links
      tags:
        - Devices
      x-role: operator
    get:
      description: Needs the viewer role.
      operationId: get-device
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeviceDetail"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a device, with its state as last read
      tags:
        - Devices
      x-role: viewer
    put:
      description: Needs the operator role.
      operationId: put-device
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
        - description: The ETag of the version that was edited
          in: header
          name: If-Match
          schema:
            description: The ETag of the version that was edited
            type: string
      requestBody:
        content:
          application/yaml:
            schema:
              contentMediaType: application/octet-stream
              format: binary
              type: string
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Stored"
          description: OK
          headers:
            ETag:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Add or replace a device, as YAML or JSON
      tags:
        - Devices
      x-role: operator
  /api/v1/fabrics/{fabric}/devices/{device}/replace:
    post:
      description: Needs the admin role.
      operationId: replace-device
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ReplaceRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Replacement"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Trust a new unit, compare it with the old, and start its plan
      tags:
        - Onboarding
      x-role: admin
  /api/v1/fabrics/{fabric}/devices/{device}/snapshots:
    get:
      description: Needs the viewer role.
      operationId: list-snapshots
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SnapshotPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a device's snapshots
      tags:
        - Snapshots
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: take-snapshot
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Snapshot"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Read a device now
      tags:
        - Snapshots
      x-role: operator
  /api/v1/fabrics/{fabric}/devices/{device}/trend:
    get:
      description: Needs the viewer role.
      operationId: get-trend
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: device
          required: true
          schema:
            type: string
        - explode: false
          in: query
          name: port
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trend"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get one port's rates over time
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/fabrics/{fabric}/discoveries:
    get:
      description: Needs the viewer role.
      operationId: list-discoveries
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurveyPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's discoveries, newest first
      tags:
        - Onboarding
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-discovery
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SurveyRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start finding the cabling and the contract that a fabric runs
      tags:
        - Onboarding
      x-role: operator
  /api/v1/fabrics/{fabric}/export:
    get:
      description: Needs the viewer role.
      operationId: export
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Exported"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a fabric and its contract as YAML
      tags:
        - Onboarding
      x-role: viewer
  /api/v1/fabrics/{fabric}/findings:
    get:
      description: Needs the viewer role.
      operationId: list-findings
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
        - description: List the resolved ones instead
          explode: false
          in: query
          name: resolved
          schema:
            description: List the resolved ones instead
            type: boolean
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/LifeRecordPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's open findings, with their history
      tags:
        - Findings
      x-role: viewer
  /api/v1/fabrics/{fabric}/freezes:
    delete:
      description: Needs the approver role.
      operationId: thaw
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: Leave it out for the fabric's own freeze
          explode: false
          in: query
          name: device
          schema:
            description: Leave it out for the fabric's own freeze
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: End a freeze
      tags:
        - Fabrics
      x-role: approver
    get:
      description: Needs the viewer role.
      operationId: list-freezes
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FreezePage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's freezes
      tags:
        - Fabrics
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: freeze
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/FreezeRequest"
        required: true
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Keep rollouts off a device or the fabric
      tags:
        - Fabrics
      x-role: operator
  /api/v1/fabrics/{fabric}/identities:
    get:
      description: Needs the admin role.
      operationId: list-identities
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: Names, or role=, platform= and label terms
          explode: true
          in: query
          name: select
          schema:
            description: Names, or role=, platform= and label terms
            items:
              type: string
            type:
              - array
              - "null"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/IdentitiesPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Ask devices for their host keys and certificates
      tags:
        - Devices
      x-role: admin
  /api/v1/fabrics/{fabric}/links:
    get:
      description: Needs the viewer role.
      operationId: list-links
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/FabricLinkPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's cabling
      tags:
        - Fabrics
      x-role: viewer
  /api/v1/fabrics/{fabric}/nccl-comparisons:
    post:
      description: Needs the viewer role.
      operationId: compare-nccl
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NCCLRuns"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiagnoseProof"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Say whether a job used RDMA
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/fabrics/{fabric}/plans:
    get:
      description: Needs the viewer role.
      operationId: list-plans
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PlanInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's plans
      tags:
        - Plans
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-plan
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PlanRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PlanInfo"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start planning
      tags:
        - Plans
      x-role: operator
  /api/v1/fabrics/{fabric}/recommendations:
    get:
      description: Needs the viewer role.
      operationId: list-recommendations
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurveyPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's recommendations, newest first
      tags:
        - Diagnosis
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-recommendation
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SampleRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start an audit under load that recommends lossless, lossy or ZTR
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/fabrics/{fabric}/sampling:
    delete:
      description: Needs the operator role.
      operationId: delete-sampling
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Stop sampling, and drop the samples
      tags:
        - Diagnosis
      x-role: operator
    get:
      description: Needs the viewer role.
      operationId: get-sampling
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Sampling"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a fabric's sampling, with its most troubled ports
      tags:
        - Diagnosis
      x-role: viewer
    put:
      description: Needs the operator role.
      operationId: put-sampling
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SamplingRequest"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Sampling"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start or change the sampling of a fabric's counters
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/fabrics/{fabric}/schedules:
    get:
      description: Needs the viewer role.
      operationId: list-schedules
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SchedulePage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's schedules
      tags:
        - Findings
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-schedule
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ScheduleRequest"
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Schedule"
          description: Created
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Audit by the clock
      tags:
        - Findings
      x-role: operator
  /api/v1/fabrics/{fabric}/schedules/{id}:
    delete:
      description: Needs the operator role.
      operationId: delete-schedule
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a schedule
      tags:
        - Findings
      x-role: operator
  /api/v1/fabrics/{fabric}/storms:
    get:
      description: Needs the viewer role.
      operationId: list-storms
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurveyPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's storms, newest first
      tags:
        - Diagnosis
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-storm
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SampleRequest"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start finding where pauses start, from counters alone
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/fabrics/{fabric}/traces:
    post:
      description: Needs the operator role.
      operationId: trace
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TraceRequest"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PathTrace"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow traffic between two hosts, hop by hop
      tags:
        - Audits
      x-role: operator
  /api/v1/fabrics/{fabric}/trials:
    get:
      description: Needs the viewer role.
      operationId: list-trials
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TrialPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's trials, newest first
      tags:
        - Diagnosis
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-trial
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TrialRequest"
        required: true
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trial"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start trying ECN or DCQCN values on a canary
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/fabrics/{fabric}/trust:
    post:
      description: Needs the admin role.
      operationId: trust
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TrustRequest"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Stored"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Replace the pins of some devices
      tags:
        - Devices
      x-role: admin
  /api/v1/fabrics/{fabric}/validations:
    get:
      description: Needs the viewer role.
      operationId: list-validations
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SurveyPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's validations, newest first
      tags:
        - Diagnosis
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-validation
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ValidationRequest"
        required: true
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start a test that fills the path between two hosts
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/fabrics/{fabric}/waivers:
    get:
      description: Needs the viewer role.
      operationId: list-waivers
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/LifeWaiverPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a fabric's waivers
      tags:
        - Findings
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-waiver
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/LifeTerms"
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/LifeWaiver"
          description: Created
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Accept findings until a time
      tags:
        - Findings
      x-role: operator
  /api/v1/fabrics/{fabric}/waivers/{id}:
    delete:
      description: Needs the operator role.
      operationId: delete-waiver
      parameters:
        - in: path
          name: fabric
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a waiver
      tags:
        - Findings
      x-role: operator
  /api/v1/imports:
    post:
      description: Needs the operator role.
      operationId: import
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/ImportRequest"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportResult"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Store the documents and inventories of some files, all or none
      tags:
        - Fabrics
      x-role: operator
  /api/v1/keys:
    get:
      description: Needs the admin role.
      operationId: list-keys
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeyInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the encryption keys, and what each seals
      tags:
        - Install
      x-role: admin
  /api/v1/keys/reseal:
    post:
      description: Needs the admin role.
      operationId: reseal
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeyInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Seal every secret with the server's first key
      tags:
        - Install
      x-role: admin
  /api/v1/keys/rotate:
    post:
      description: Needs the admin role.
      operationId: rotate-key
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeyInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Make a new key, and seal every secret with it
      tags:
        - Install
      x-role: admin
  /api/v1/login:
    post:
      description: Needs no token.
      operationId: login
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/LoginRequest"
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/IssuedToken"
          description: Created
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - {}
      summary: Make a token for yourself, with your password
      tags:
        - Access
      x-role: none
  /api/v1/me:
    get:
      description: Needs the viewer role.
      operationId: get-me
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AuthActor"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Say who you are, and what you may do
      tags:
        - Access
      x-role: viewer
  /api/v1/me/password:
    put:
      description: Needs the viewer role.
      operationId: change-password
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PasswordRequest"
        required: true
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Change your own password
      tags:
        - Access
      x-role: viewer
  /api/v1/plans/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-plan
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PlanView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a plan; its contents are there once it is ready
      tags:
        - Plans
      x-role: viewer
  /api/v1/plans/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-plan
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/PlanInfo"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a plan until it is ready
      tags:
        - Plans
      x-role: viewer
  /api/v1/pushes/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-push
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PushView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get one device's push, with its transcript and diff
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/recommendations/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-recommendation
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiagnoseAdviceSurveyed"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a recommendation; its result is there once it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/recommendations/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-recommendation
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a recommendation until it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/rollouts:
    get:
      description: Needs the viewer role.
      operationId: list-rollouts
      parameters:
        - explode: false
          in: query
          name: fabric
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List rollouts
      tags:
        - Rollouts
      x-role: viewer
    post:
      description: Needs the operator role.
      operationId: create-rollout
      parameters:
        - description: A request that repeats a key gets the work that the first one started
          in: header
          name: Idempotency-Key
          schema:
            description: A request that repeats a key gets the work that the first one started
            maxLength: 200
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutRequest"
        required: true
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Carry a plan out
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a rollout
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/rollouts/{id}/abort:
    post:
      description: Needs the operator role.
      operationId: abort-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Stop for good, and leave the devices as they are
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/approve:
    post:
      description: Needs the approver role.
      operationId: approve-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Approve the plan with a given hash, and start
      tags:
        - Rollouts
      x-role: approver
  /api/v1/rollouts/{id}/confirm:
    post:
      description: Needs the operator role.
      operationId: confirm-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: "Vouch for what a migration waits for: a drain, stopped jobs or a manual step"
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/pause:
    post:
      description: Needs the operator role.
      operationId: pause-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Pause once the pushes under way have ended
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a rollout until it comes to rest
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/rollouts/{id}/promote:
    post:
      description: Needs the operator role.
      operationId: promote-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Start the next wave
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/pushes:
    get:
      description: Needs the viewer role.
      operationId: list-pushes
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - explode: false
          in: query
          name: wave
          schema:
            format: int64
            type: integer
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PushPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List a rollout's pushes, oldest first
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/rollouts/{id}/record:
    get:
      description: Needs the viewer role.
      operationId: get-record
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ReportRecord"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a rollout's change record
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/rollouts/{id}/record.html:
    get:
      description: Needs the viewer role.
      operationId: download-record
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                contentEncoding: base64
                type: string
          description: OK
          headers:
            Content-Security-Policy:
              schema:
                type: string
            Content-Type:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Download a rollout's change record as one page
      tags:
        - Rollouts
      x-role: viewer
  /api/v1/rollouts/{id}/resume:
    post:
      description: Needs the operator role.
      operationId: resume-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Go on after a pause or a failure
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/retry:
    post:
      description: Needs the operator role.
      operationId: retry-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Push the devices that failed again
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/rollback:
    post:
      description: Needs the operator role.
      operationId: rollback-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Take back one wave, or all
      tags:
        - Rollouts
      x-role: operator
  /api/v1/rollouts/{id}/skip:
    post:
      description: Needs the operator role.
      operationId: skip-rollout
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RolloutOrder"
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RolloutView"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Take devices out of the rollout
      tags:
        - Rollouts
      x-role: operator
  /api/v1/schemas/{name}:
    get:
      description: Needs no token.
      operationId: get-schema
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/schema+json:
              schema:
                contentMediaType: application/octet-stream
                format: binary
                type: string
          description: The file
          headers:
            Content-Security-Policy:
              schema:
                type: string
            Content-Type:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - {}
      summary: Get the JSON Schema of contract, fabric or credential documents
      tags:
        - Install
      x-role: none
  /api/v1/snapshots/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-snapshot
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/SnapshotText"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a snapshot in the device's own syntax
      tags:
        - Snapshots
      x-role: viewer
  /api/v1/snapshots/{id}/diff/{to}:
    get:
      description: Needs the viewer role.
      operationId: diff-snapshots
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
        - in: path
          name: to
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Diff"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Compare two snapshots
      tags:
        - Snapshots
      x-role: viewer
  /api/v1/storms/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-storm
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiagnoseStormSurveyed"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a storm; its result is there once it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/storms/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-storm
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a storm until it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/tokens:
    get:
      description: Needs the viewer role.
      operationId: list-tokens
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TokenPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List your tokens, or as an admin everyone's
      tags:
        - Access
      x-role: viewer
    post:
      description: Needs the admin role.
      operationId: create-token
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TokenRequest"
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/IssuedToken"
          description: Created
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Make a token for any user
      tags:
        - Access
      x-role: admin
  /api/v1/tokens/{id}:
    delete:
      description: Needs the admin role.
      operationId: revoke-token
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Revoke a token; any token may revoke itself
      tags:
        - Access
      x-role: admin
  /api/v1/trials/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-trial
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trial"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a trial
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/trials/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-trial
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Trial"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a trial while it is at work
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/trials/{id}/promote:
    post:
      description: Needs the operator role.
      operationId: promote-trial
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trial"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Store a trial's values as a new version of the contract
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/trials/{id}/undo:
    post:
      description: Needs the operator role.
      operationId: undo-trial
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TrialUndo"
      responses:
        "202":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Trial"
          description: Accepted
          headers:
            Location:
              schema:
                type: string
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Roll a trial's canary back
      tags:
        - Diagnosis
      x-role: operator
  /api/v1/users:
    get:
      description: Needs the admin role.
      operationId: list-users
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UserInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the users
      tags:
        - Access
      x-role: admin
    post:
      description: Needs the admin role.
      operationId: create-user
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/UserRequest"
        required: true
      responses:
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UserInfo"
          description: Created
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Add a local user
      tags:
        - Access
      x-role: admin
  /api/v1/users/{name}:
    delete:
      description: Needs the admin role.
      operationId: delete-user
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a user, with their tokens and sessions
      tags:
        - Access
      x-role: admin
    patch:
      description: Needs the admin role.
      operationId: edit-user
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/UserEdit"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/UserInfo"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Change a user's password or roles, or disable them
      tags:
        - Access
      x-role: admin
  /api/v1/validations/{id}:
    get:
      description: Needs the viewer role.
      operationId: get-validation
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DiagnoseValidationSurveyed"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Get a validation; its result is there once it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/validations/{id}/progress:
    get:
      description: Needs the viewer role.
      operationId: watch-validation
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            text/event-stream:
              schema:
                $ref: "#/components/schemas/Survey"
          description: Each event's data is the whole resource. The stream ends when that comes to rest; after a break, connect again.
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Follow a validation until it is ready
      tags:
        - Diagnosis
      x-role: viewer
  /api/v1/webhooks:
    get:
      description: Needs the admin role.
      operationId: list-webhooks
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WebhookInfoPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List the webhooks, without their secrets
      tags:
        - Webhooks
      x-role: admin
  /api/v1/webhooks/{name}:
    delete:
      description: Needs the admin role.
      operationId: delete-webhook
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Remove a webhook
      tags:
        - Webhooks
      x-role: admin
    put:
      description: Needs the admin role.
      operationId: put-webhook
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/WebhookRequest"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/WebhookInfo"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Create or replace a webhook
      tags:
        - Webhooks
      x-role: admin
  /api/v1/webhooks/{name}/deliveries:
    get:
      description: Needs the admin role.
      operationId: list-deliveries
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
        - description: The next of the page before
          explode: false
          in: query
          name: cursor
          schema:
            description: The next of the page before
            type: string
        - description: Default 100
          explode: false
          in: query
          name: limit
          schema:
            description: Default 100
            format: int64
            maximum: 1000
            minimum: 0
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryPage"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: List what a webhook was sent, and what waits
      tags:
        - Webhooks
      x-role: admin
  /api/v1/webhooks/{name}/retry:
    post:
      description: Needs the admin role.
      operationId: retry-webhook
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Send what has failed or waits again, now
      tags:
        - Webhooks
      x-role: admin
  /api/v1/webhooks/{name}/test:
    post:
      description: Needs the admin role.
      operationId: test-webhook
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      responses:
        "204":
          description: No Content
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      summary: Queue a test message
      tags:
        - Webhooks
      x-role: admin
security:
  - token: []
