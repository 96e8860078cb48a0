package shop.orders;

import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.concurrent.*;

class Dispatcher {
    private final OrderController controller;

    Dispatcher(OrderController controller) { this.controller = controller; }

    void dispatch(Request request) {
        try {
            OrderController.class.getDeclaredMethod(request.action(), long.class).invoke(controller, request.orderId());
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) throw error;
            throw (RuntimeException) e.getCause();
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(request.action(), e);
        }
    }
}

interface Filter { void apply(Request request, FilterChain chain); }

record FilterChain(Iterator<Filter> filters, Dispatcher dispatcher) {
    void proceed(Request request) {
        if (filters.hasNext()) filters.next().apply(request, this);
        else dispatcher.dispatch(request);
    }
}

class SessionFilter implements Filter { public void apply(Request r, FilterChain chain) { chain.proceed(r); } }

class TracingFilter implements Filter { public void apply(Request r, FilterChain chain) { chain.proceed(r); } }

class LocaleFilter implements Filter { public void apply(Request r, FilterChain chain) { chain.proceed(r); } }

class RateLimitFilter implements Filter { public void apply(Request r, FilterChain chain) { chain.proceed(r); } }

record WebServer(Dispatcher dispatcher, int release) {
    void accept(Request request) {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.execute(() -> serve(request));
        pool.shutdown();
    }

    private void serve(Request request) {
        List<Filter> filters = new ArrayList<>(List.of(new SessionFilter()));
        if (release >= 5) filters.add(0, new TracingFilter());
        if (release >= 6) filters.add(new LocaleFilter());
        if (release >= 7) filters.add(0, new RateLimitFilter());
        new FilterChain(filters.iterator(), dispatcher).proceed(request);
    }
}

record QueueConsumer(Dispatcher dispatcher) {
    void poll(Request message) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        Future<?> handled = pool.submit(() -> onMessage(message));
        pool.shutdown();
        handled.get();
    }

    private void onMessage(Request message) { dispatcher.dispatch(message); }
}

record NightlyBatch(Dispatcher dispatcher) {
    void run(List<Request> pending) { pending.stream().filter(r -> r.orderId() > 0).forEach(this::replay); }

    private void replay(Request request) {
        try {
            dispatcher.dispatch(request);
        } catch (RuntimeException e) {
            throw new BatchFailedException("could not replay order " + request.orderId(), e);
        }
    }
}

class BatchFailedException extends RuntimeException {
    BatchFailedException(String message, Throwable cause) { super(message, cause); }
}
