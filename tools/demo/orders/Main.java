package shop.orders;

/** Usage: Main ACTION ROUTE ORDER_ID MINOR_RELEASE. Every action has a bug. */
public class Main {
    public static void main(String[] args) throws Exception {
        Request request = new Request(args[0], Long.parseLong(args[2]));
        Dispatcher dispatcher = new Dispatcher(new OrderController());
        switch (args[1]) {
            case "web" -> new WebServer(dispatcher, Integer.parseInt(args[3])).accept(request);
            case "queue" -> new QueueConsumer(dispatcher).poll(request);
            default -> new NightlyBatch(dispatcher).run(java.util.List.of(request));
        }
    }
}

record Request(String action, long orderId) {}
