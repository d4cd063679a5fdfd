//! Redrawing a table by touching only the cells that changed, so that focus and selection survive.

use std::collections::{HashMap, HashSet};

use wasm_bindgen::UnwrapThrowExt;

use crate::dom::{self, El, el};

pub struct Row {
    /// The same in every drawing of one thing.
    pub key: String,
    pub cells: Vec<El>,
}

struct Drawn {
    row: El,
    /// Each cell, and its markup when it was made: the user may since have opened a `<details>` in it.
    cells: Vec<(El, String)>,
}

pub struct Rows {
    body: El,
    headings: Vec<String>,
    drawn: HashMap<String, Drawn>,
}

impl Rows {
    pub fn of(table: &El) -> Self {
        let headings = table.all("th").iter().map(|th| th.0.text_content().unwrap_or_default()).collect();
        Self { body: table.find("tbody"), headings, drawn: HashMap::new() }
    }

    pub fn draw(&mut self, rows: Vec<Row>) {
        dom::keeping_focus(|| {
            let keys: HashSet<_> = rows.iter().map(|row| row.key.clone()).collect();
            for (_, gone) in self.drawn.extract_if(|key, _| !keys.contains(key)) {
                gone.row.0.remove();
            }
            let mut next = self.body.0.first_element_child();
            for row in rows {
                let row = self.update(row);
                if next.as_ref() == Some(&row.0) {
                    next = row.0.next_element_sibling();
                } else {
                    self.body.0.insert_before(&row.0, next.as_deref()).unwrap_throw();
                }
            }
        });
    }

    fn update(&mut self, row: Row) -> El {
        let drawn = self.drawn.entry(row.key).or_insert_with(|| Drawn { row: el("tr"), cells: Vec::new() });
        for (column, (content, heading)) in row.cells.into_iter().zip(&self.headings).enumerate() {
            let markup = content.0.outer_html();
            match drawn.cells.get_mut(column) {
                Some((_, before)) if *before == markup => {}
                Some((cell, before)) => {
                    cell.fill(&content);
                    *before = markup;
                }
                None => {
                    // On a narrow screen each cell shows its own heading.
                    let cell = el("td").attr("data-label", heading.trim()).child(content);
                    drawn.row.clone().child(cell.clone());
                    drawn.cells.push((cell, markup));
                }
            }
        }
        drawn.row.clone()
    }
}
