# Scales the Deployment `cancel-orders` by the work in the queue `orders`.
#
# The gauges have to come from a process that is always up, since there may be no worker. Run this beside the workers,
# and have Prometheus scrape it:
#   redisson-queue transfer orders --metrics 0.0.0.0:9464
# That process also makes due values ready while no worker runs.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: cancel-orders
spec:
  scaleTargetRef:
    name: cancel-orders
  minReplicaCount: 0
  maxReplicaCount: 20
  # The number of workers while the query has no answer, as when Redis or the gauges are away.
  fallback:
    failureThreshold: 3
    replicas: 2
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # One worker for each 100 values that wait, are in flight, or fall due within a minute. The last of those
        # starts workers before a burst. Each process reports the same counts, hence `max`; `>= 0` leaves out NaN.
        query: >-
          max((redisson_queue_ready{queue="orders"} + redisson_queue_overdue
          + redisson_queue_in_flight + redisson_queue_due_soon) >= 0)
        threshold: "100"
        # No answer is an error, and does not mean an empty queue.
        ignoreNullValues: "false"
