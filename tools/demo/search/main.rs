//! Usage: search ACTION ROUTE ORDER_ID MINOR_RELEASE. Every action has a bug.

mod query {
    pub fn snippet(title: &str) -> &str {
        &title[..4]
    }

    pub fn price_limit(filter: &str) -> u32 {
        filter.trim_start_matches("max:").parse().unwrap()
    }

    pub fn page(hits: &[usize], number: usize) -> usize {
        hits[number * 20]
    }
}

mod engine {
    use crate::query;

    pub fn results(titles: &[&str]) -> usize {
        titles.iter().map(|title| query::snippet(title).len()).sum()
    }

    pub fn filter(text: &str) -> usize {
        query::price_limit(text) as usize
    }

    pub fn paginate(id: usize) -> usize {
        query::page(&vec![0; id % 17], id % 5 + 1)
    }

    pub fn execute(action: &str, id: usize) -> usize {
        match action {
            "snippet" => results(&["Café crème"]),
            "filter" => filter("max:9.99"),
            _ => paginate(id),
        }
    }
}

fn serve(action: &str, id: usize) -> usize {
    engine::execute(action, id)
}

fn replay_log(action: &str, id: usize) -> usize {
    engine::execute(action, id)
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let (action, id) = (arguments[1].clone(), arguments[3].parse().unwrap());
    match arguments[2].as_str() {
        "web" => drop(std::thread::spawn(move || serve(&action, id)).join()),
        _ => drop(replay_log(&action, id)),
    }
}
