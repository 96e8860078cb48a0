"""What /metrics shows."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

REQUESTS = Counter("samecrash_requests", "Requests answered.", ["area", "status"], registry=REGISTRY)
SECONDS = Histogram("samecrash_request_seconds", "Time to answer a request.", ["area"], registry=REGISTRY)
IN_FLIGHT = Gauge("samecrash_requests_in_flight", "Requests being answered.", registry=REGISTRY)
REPORTS = Counter(
    "samecrash_reports", "Reports received, by what became of them.", ["outcome"], registry=REGISTRY
)
DELIVERIES = Counter("samecrash_webhook_calls", "Calls of the webhook.", ["outcome"], registry=REGISTRY)
