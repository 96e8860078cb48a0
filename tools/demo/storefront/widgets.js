function heroImage(product) {
  return product.images[0].url;
}

function gallery(product) {
  return `<img src="${heroImage(product)}">`;
}

function formatPrice({ cents, currency }) {
  return new Intl.NumberFormat("en", { style: "currency", currency }).format(cents / 100);
}

function basketSummary(lines) {
  return lines.map(formatPrice);
}

function termPattern(query) {
  return new RegExp(query, "i");
}

function highlight(title, query) {
  return title.replace(termPattern(query), "<b>$&</b>");
}

function formatDay(order) {
  return new Date(order.placed).toISOString();
}

function orderHistory(orders) {
  return orders.map(formatDay);
}

function isOwnSite(address) {
  return new URL(address).hostname === "shop.example";
}

function returnLink(address) {
  return isOwnSite(address) ? address : "/";
}

function avatar(review) {
  return review.author.url;
}

function reviewList(reviews) {
  return reviews.map(avatar);
}

module.exports = { gallery, basketSummary, highlight, orderHistory, returnLink, reviewList };
