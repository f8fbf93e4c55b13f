groups:
  - name: tenon
    rules:
      - alert: TenonIsNotLeading
        expr: absent(tenon_pending_pods)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Tenon is scaling the cluster.
          description: Its log says whether it is down, cannot read the cluster, or stands back for another holder of its lease.
      - alert: TenonPodsHaveNoPlace
        expr: max(karpenter_scheduler_unschedulable_pods_count) > 0 and max(tenon_pending_pods) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pods fit no NodePool."
          description: "`tenon top` lists them, and `tenon explain pod NAME` gives the fix."
      - alert: TenonNodesFailToStart
        expr: sum by (nodepool, reason) (increase(karpenter_nodeclaims_disrupted_total{reason=~"launch_timeout|registration_timeout|registration_refused|stuck|stuckempty"}[1h])) > 1
        labels: {severity: warning}
        annotations:
          summary: "Nodes of NodePool {{ $labels.nodepool }} are given up: {{ $labels.reason }}."
          description: "`tenon lint` checks its user data and startup taints."
      - alert: TenonPoolIsNearItsLimit
        expr: max by (nodepool, resource_type) (karpenter_nodepools_usage) / max by (nodepool, resource_type) (karpenter_nodepools_limit > 0) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "NodePool {{ $labels.nodepool }} uses {{ $value | humanizePercentage }} of its limit on {{ $labels.resource_type }}."
          description: At the limit pods wait, and no node can be replaced.
      - alert: TenonDrainIsStuck
        expr: max by (name) (operator_nodeclaim_termination_current_time_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: "NodeClaim {{ $labels.name }} has been leaving for over an hour."
          description: "`tenon explain node {{ $labels.name }}` names the pod or PDB in the way."
      - alert: TenonCloudCallsFail
        expr: sum by (method) (rate(karpenter_cloudprovider_errors_total{error=""}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Calls of {{ $labels.method }} to the cloud keep failing."
          description: The log has the cloud's answer.
      - alert: TenonReservationsEndEarly
        expr: sum(increase(tenon_reservations_lifted_early_total[1h])) > 5
        labels: {severity: info}
        annotations:
          summary: Plans are not landing, which costs nodes.
          description: The event ReservationLifted on each NodeClaim says why.
