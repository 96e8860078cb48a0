package shop.orders;

import java.io.*;
import java.lang.reflect.*;
import java.math.BigDecimal;
import java.nio.file.*;
import java.time.LocalDate;
import java.util.*;
import java.util.stream.*;

class OrderController {
    private final Checkout checkout = Transactions.around(new CheckoutService());

    void coupon(long id) { checkout.total(Cart.load(id)); }
    void reserve(long id) { checkout.reserve(Cart.load(id)); }
    void instalments(long id) { checkout.instalments(Cart.load(id)); }
    void ship(long id) { new ShippingService().quote(Cart.load(id)); }
    void deliveryDate(long id) { new ShippingService().schedule(id); }
    void label(long id) { new LabelPrinter().print(id); }
    void mergeCart(long id) { new CartMerger().merge(Cart.load(id), Cart.load(id)); }
    void recommend(long id) { new Recommender().bestMatch(Cart.load(id)); }
    void breadcrumbs(long id) { new CategoryTree().path("sale"); }
    void giftWrap(long id) { new GiftService().wrap(Cart.load(id)); }
    void refund(long id) { new RefundService().refund(id); }
    void status(long id) { new CarrierWebhook().onUpdate(id, "HELD_AT_CUSTOMS"); }
}

record Line(String sku, int quantity, BigDecimal price, String coupon) {}

record Cart(long id, List<Line> lines) {
    static Cart load(long id) {
        Line tea = new Line("SKU-" + id % 9000, 2, new BigDecimal("4.50"), "WINTER" + id % 30);
        Line pot = new Line("SKU-77", 0, BigDecimal.TEN, null);
        return new Cart(id, new ArrayList<>(List.of(pot, tea, tea)));
    }
}

interface Checkout {
    int total(Cart cart);
    void reserve(Cart cart);
    BigDecimal instalments(Cart cart);
}

record Transactions(Checkout target) implements InvocationHandler {
    static Checkout around(Checkout target) {
        Class<?>[] types = {Checkout.class};
        return (Checkout) Proxy.newProxyInstance(Checkout.class.getClassLoader(), types, new Transactions(target));
    }

    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}

class CheckoutService implements Checkout {
    public int total(Cart cart) { return cart.lines().stream().mapToInt(line -> new PriceCalculator().net(line)).sum(); }
    public void reserve(Cart cart) { new Inventory().reserve(cart); }
    public BigDecimal instalments(Cart cart) { return new PaymentPlan().monthly(BigDecimal.TEN, 3); }
}

class PriceCalculator {
    int net(Line line) { return line.price().intValue() * (100 - new CouponBook().percentOff(line.coupon())); }
}

class CouponBook {
    private final Map<String, Integer> active = new HashMap<>();

    int percentOff(String code) { return code == null ? 0 : active.get(code); }
}

class Inventory {
    void reserve(Cart cart) { dropEmptyLines(cart.lines()); }

    private void dropEmptyLines(List<Line> lines) {
        for (Line line : lines) if (line.quantity() == 0) lines.remove(line);
    }
}

class PaymentPlan {
    BigDecimal monthly(BigDecimal total, int months) { return share(total, months); }

    private BigDecimal share(BigDecimal total, int parts) { return total.divide(BigDecimal.valueOf(parts)); }
}

class ShippingService {
    String quote(Cart cart) { return new Carriers().cheapest(new ArrayList<>()); }

    LocalDate schedule(long id) { return new DeliverySlots().parse((id % 28 + 1) + "/11/2026"); }
}

class Carriers { String cheapest(List<String> offers) { return offers.get(0); } }

class DeliverySlots { LocalDate parse(String wanted) { return LocalDate.parse(wanted); } }

class LabelPrinter {
    String print(long id) {
        try {
            return template("express");
        } catch (IOException e) {
            throw new UncheckedIOException("no label for order " + id, e);
        }
    }

    private String template(String name) throws IOException { return Files.readString(Path.of("labels", name + ".zpl")); }
}

class CartMerger {
    Map<String, Integer> merge(Cart guest, Cart saved) { return bySku(Stream.concat(guest.lines().stream(), saved.lines().stream())); }

    private Map<String, Integer> bySku(Stream<Line> lines) { return lines.collect(Collectors.toMap(Line::sku, Line::quantity)); }
}

class Recommender {
    String bestMatch(Cart cart) { return topSeller(new ArrayList<>()); }

    private String topSeller(List<String> ranked) { return ranked.get(0); }
}

class CategoryTree {
    private final Map<String, String> parents = Map.of("sale", "outlet", "outlet", "sale");

    String path(String category) { return parentPath(category) + "/" + category; }

    private String parentPath(String category) { return path(parents.get(category)); }
}

class GiftService {
    private final Map<Long, String> notes = new HashMap<>();

    String wrap(Cart cart) { return card(notes.get(cart.id())); }

    private String card(String note) { return note.strip(); }
}

class RefundService { void refund(long id) { new Ledger().reverse(id); } }

class Ledger {
    void reverse(long id) { entryFor(id).orElseThrow(() -> new IllegalStateException("no ledger entry for order " + id)); }

    private Optional<BigDecimal> entryFor(long id) { return Optional.empty(); }
}

enum ParcelState { PACKED, SHIPPED, DELIVERED }

class CarrierWebhook {
    ParcelState onUpdate(long id, String state) { return translate(state); }

    private ParcelState translate(String state) { return ParcelState.valueOf(state); }
}
