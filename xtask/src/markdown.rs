//! The code and the tables in the manual.

pub struct Block {
    /// The page's line on which the code starts.
    pub line: usize,
    pub code: String,
}

pub struct Table<'a> {
    /// The paragraph before it.
    pub caption: &'a str,
    pub header: Vec<&'a str>,
    pub rows: Vec<Vec<&'a str>>,
}

pub fn tables(page: &str) -> Vec<Table<'_>> {
    let mut tables = Vec::new();
    let mut caption = "";
    for paragraph in page.split("\n\n") {
        let mut rows = paragraph.lines().map_while(cells);
        if let Some(header) = rows.next() {
            tables.push(Table { caption, header, rows: rows.skip(1).collect() });
        }
        caption = paragraph;
    }
    tables
}

fn cells(line: &str) -> Option<Vec<&str>> {
    Some(line.strip_prefix('|')?.strip_suffix('|')?.split('|').map(str::trim).collect())
}

pub fn csharp_blocks(page: &str) -> Vec<Block> {
    blocks(page, "```csharp")
}

/// The name and the text of each `cuda` block whose first line names its file, as in `// blur.cu`.
pub fn kernel_files(page: &str) -> Vec<(String, String)> {
    let named = |block: Block| {
        let name = block
            .code
            .lines()
            .next()?
            .strip_prefix("// ")
            .filter(|it| it.ends_with(".cu") && !it.contains(' '))?;
        Some((name.to_owned(), block.code))
    };
    blocks(page, "```cuda").into_iter().filter_map(named).collect()
}

fn blocks(page: &str, opening: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = page.lines().enumerate();
    while let Some((index, fence)) = lines.find(|(_, line)| line.trim() == opening) {
        let indent = &fence[..fence.len() - fence.trim_start().len()];
        let body = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
        let code = body.map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect();
        blocks.push(Block { line: index + 2, code });
    }
    blocks
}
