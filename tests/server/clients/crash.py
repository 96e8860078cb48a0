"""Crashes twice under a real client, and prints what Python itself says of it."""

import sys
import traceback


def look_up(prices, item):
    password = "local-" + "secret"
    return prices[item] + len(password)


def total(items):
    try:
        return sum(look_up({}, item) for item in items)
    except KeyError as error:
        raise RuntimeError(f"cannot price order {id(items)}") from error


def checkout(report):
    try:
        total(["tea"])
    except RuntimeError as error:
        report(error)
        return traceback.format_exc()


def with_sentry(dsn):
    import sentry_sdk

    sentry_sdk.init(dsn, release="shop@1.2.0", traces_sample_rate=1.0)
    sentry_sdk.set_user({"email": "user-" + "secret"})
    sentry_sdk.add_breadcrumb(message="crumb-" + "secret")
    sentry_sdk.get_current_scope().add_attachment(bytes=b"attached-" + b"secret\n\n", filename="a.txt")
    texts = [checkout(sentry_sdk.capture_exception) for _ in range(2)]
    for order in (17, 90210):
        sentry_sdk.capture_message(f"order {order} was not found")
    sentry_sdk.flush(30)
    return texts[0]


def with_opentelemetry():
    from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    tracers, loggers = TracerProvider(), LoggerProvider()
    tracers.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    loggers.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    logger = loggers.get_logger("shop")
    with tracers.get_tracer("shop").start_as_current_span("checkout") as span:
        span.set_attribute("user", "user-" + "secret")
        checkout(span.record_exception)
    logger.emit(body="all is well")
    text = checkout(lambda error: logger.emit(body="checkout failed", exception=error))
    tracers.shutdown()
    loggers.shutdown()
    return text


print(with_sentry(sys.argv[1]) if sys.argv[1:] else with_opentelemetry())
