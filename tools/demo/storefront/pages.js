const widgets = require("./widgets");

function productPage(id) {
  return widgets.gallery({ id, images: [] });
}

function basketPage(id) {
  return widgets.basketSummary([{ id, cents: 450, currency: "EURO" }]);
}

function searchPage(id) {
  return widgets.highlight("Green tea", `tea (${id % 500}g`);
}

function accountPage(id) {
  return widgets.orderHistory([{ id, placed: "0000-00-00" }]);
}

function loginPage(id) {
  return widgets.returnLink(`/orders/${id}`);
}

function reviewsPage(id) {
  return widgets.reviewList([{ id, author: undefined }]);
}

module.exports = { productPage, basketPage, searchPage, accountPage, loginPage, reviewsPage };
