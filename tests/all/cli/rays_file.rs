//! `--rays` files as people save them.

use super::{Desk, Run};

/// A floor that every ray below hits, so that a misread number moves an answer.
const FLOOR: &str = "v -1e8 -1e8 0\nv 1e8 -1e8 0\nv 0 1e8 0\nf 1 2 3\n";
const PICK: &str = "pick floor.obj --backend cpu --json";

fn read(file: impl AsRef<[u8]>) -> Run {
    Desk::new().with("floor.obj", FLOOR).with("rays.csv", file).run(&format!("{PICK} --rays rays.csv"))
}

/// Asserts that each file gives the answers of these rays on the command line.
#[track_caller]
fn assert_reads_as(rays: &[&str], files: &[impl AsRef<[u8]>]) {
    let expected = Desk::new().with("floor.obj", FLOOR).run(&format!("{PICK} --ray {}", rays.join(" --ray ")));
    assert!(!expected.answered().contains("null"));
    for file in files {
        assert_eq!(read(file).answered(), expected.stdout, "{:?}", String::from_utf8_lossy(file.as_ref()));
    }
}

const RAY: &[&str] = &["0.5,-2,5,0.25,0,-1"];

#[test]
fn any_separator_and_either_decimal_mark() {
    assert_reads_as(
        RAY,
        &[
            "0.5,-2,5,0.25,0,-1",
            " .5, -2., +5, 2.5E-1, 0, \u{2212}1,\n",
            "0.5   -2 5\t0.25\t\t0 -1 # the first\n",
            "0.5,\t-2,\t5,\t0.25,\t0,\t-1\n",
            "0.5|-2|5|0.25|0|-1\n",
            "0.5,-2,5 0.25,0,-1\n",
            "0.5 -2 5; 0.25 0 -1\n",
            ";0,5;-2;5;0,25;0;-1;;\n",
            "0,5\t-2\t5\t2,5E-01\t0\t-1\n",
            "0,5 -2 5 0,25 0 -1\n",
            "\"0,5\",\"-2\",\"5\",\"0,25\",\"0\",\"-1\"\n",
        ],
    );
}

#[test]
fn titles_headers_comments_and_blank_rows_are_passed_over() {
    assert_reads_as(
        &["1,2,3,0,0,-1", "4,5,6,0,0,-1"],
        &[
            "sep=;\nScan 3 of 12;;;;;\nExported 2024-01-02 10:00\n;;;;;\na;b;c;d;e;f\n1;2;3;0;0;-1\n\n4;5;6;0;0;-1\n;;;;;",
            "# 9,9,9,0,0,-1\r1,2,3,0,0,-1\r  # more\r4,5,6,0,0,-1\r\u{1a}",
            "```csv\n1,2,3,0,0,-1\n4,5,6,0,0,-1\n```\n",
            "ox,oy,oz,dx,dy,dz\r\n1,2,3,0,0,-1\r\nox,oy,oz,dx,dy,dz\r\n4,5,6,0,0,-1\r\n",
        ],
    );
}

#[test]
fn a_header_says_which_column_is_which() {
    assert_reads_as(
        RAY,
        &[
            "dx,dy,dz,ox,oy,oz\n0.25,0,-1,0.5,-2,5\n",
            "# dx dy dz x y z\n0.25 0 -1 0.5 -2 5\n",
            ",ox,oy,oz,dx,dy,dz\n0,0.5,-2,5,0.25,0,-1\n",
            "Note;Origin X (m);Origin Y (m);Origin Z (m);Dir_X;Dir_Y;Dir_Z;Id\n\"a;b\";0,5;-2;5;0,25;0;-1;\n",
            "note,ox,oy,oz,dx,dy,dz\nthe one; the only | the first of all,0.5,-2,5,0.25,0,-1\n",
            "#,ox,oy,oz,dx,dy,dz\n1,0.5,-2,5,0.25,0,-1\n",
        ],
    );
}

#[test]
fn any_encoding() {
    let text = "Höhe\r\n0.5,-2,5,0.25,0,-1\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let latin = text.chars().map(|character| character as u8).collect();
    let marked: Vec<u8> = "\u{feff}0.5,-2,5,0.25,0,-1".into();
    assert_reads_as(RAY, &[utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin, marked]);
}

#[test]
fn the_rest_of_the_file_decides_between_decimals_and_thousands() {
    assert_reads_as(
        &["1234,0,5,0,0,-1", "12345.5,0,5,0,0,-1"],
        &[
            "\"1,234\",0,5,0,0,-1\n\"12,345.5\",0,5,0,0,-1\n",
            "1.234;0;5;0;0;-1\n12.345,5;0;5;0;0;-1\n",
            "1 234;0;5;0;0;-1\n12\u{a0}345,5;0;5;0;0;-1\n",
            "1'234;0;5;0;0;-1\n12'345.5;0;5;0;0;-1\n",
        ],
    );
    assert_reads_as(&["1.234,0,5,0,0,-1"], &["1.234 0 5 0 0 -1", "1,234;0;5;0;0;-1", "1,234\t0,000\t5\t0\t0\t-1"]);
}

#[test]
fn what_is_faulty_or_ambiguous_is_refused_with_its_line() {
    for (file, phrase) in [
        ("", "no rays"),
        ("ox,oy,oz,dx,dy,dz\n", "no rays"),
        ("PK\u{3}\u{4}\u{14}\0\0\0", "not a text file"),
        ("0,0,5,0,0,-l\n0,0,5,0,0,-1\n", "line 1: \"-l\" is not a finite number"),
        ("NA,NA,NA,0,0,-1\n0,0,5,0,0,-1\n", "line 1: \"NA\""),
        ("#N/A,0,5,0,0,-1\n0,0,5,0,0,-1\n", "line 1: \"#N/A\""),
        ("0,0,5,0,0,-1\n\n0,0,nan,0,0,-1\n", "line 3: \"nan\""),
        ("0,0,5,0,0,-1\n0,0,5,0,0\n", "line 2: a ray is 6 numbers"),
        ("0,0,5,0,0,-1\nTotal\n", "line 2: a ray is 6 numbers"),
        ("0,5,0,5,5,0,0,-1\n", "decimal commas"),
        ("0,5;1,5;2,5\n", "has 3"),
        ("0,5 1,5 2,5\n", "has 3"),
        ("id,ox,oy,oz,dx,dy,dz\n1,0,,5,0,0,-1\n", "line 2: one of the ray's 6 numbers is missing"),
        ("ox,oy,oz,dx,dy,dz,id\n0,5,0,5,0,0,-1,7\n", "line 2: the header has 7 columns"),
        ("0,0,5,0,0,-1\n1,2,3,0,0,0\n", "line 2: invalid ray: its direction is zero"),
        ("0\t0\t5\t0\t0\t-1\n1,234\t0\t5\t0\t0\t-1\n", "line 2: \"1,234\" is ambiguous"),
        ("1.234;0,5;5;0;0;-1\n", "line 1: \"1.234\" is ambiguous"),
        ("0,0,5,0,0,\u{1b}[2J\n", "\\u{1b}[2J"),
    ] {
        read(file).says("rays.csv: ").refused(1, phrase);
    }
}

#[test]
fn a_dash_is_standard_input() {
    let file = "0.5,-2,5,0.25,0,-1\n";
    let desk = Desk::new().with("floor.obj", FLOOR).with("piped", file);
    let input = std::fs::File::open(desk.0.join("piped")).unwrap();
    let run = Run::from(desk.command(&format!("{PICK} --rays -")).stdin(input).output().unwrap());
    assert_eq!(run.answered(), read(file).answered());
}

#[test]
fn random_rays_read_back_in_every_dialect() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut number = |sign: f64| {
        let digits = 10f64.powi(random.i32(0..5));
        sign * (f64::from(random.u32(1..100_000)) / digits)
    };
    let rows: Vec<[f64; 6]> = (0..60).map(|_| [-1.0, 1.0, 1.0, 1e-6, -1e-6, -1e3].map(&mut number)).collect();
    let written = |separator: &str, mark: &str| -> Vec<String> {
        rows.iter().map(|row| row.map(|number| number.to_string().replace('.', mark)).join(separator)).collect()
    };
    let dialects = [(",", "."), (", ", "."), (" ", "."), (";", "."), (";", ","), ("; ", ","), ("\t", ","), (" ", ",")];
    let files = dialects.map(|(separator, mark)| written(separator, mark).join("\n"));
    assert_reads_as(&written(",", ".").iter().map(String::as_str).collect::<Vec<_>>(), &files);
}

const TWO_RAYS: &[&str] = &["1,2,3,0,0,-1", "4,5,6,0,0,-1"];

#[test]
fn a_quoted_cell_may_hold_line_breaks() {
    let files = [
        "name,ox,oy,oz,dx,dy,dz\n\"first\nprobe\",1,2,3,0,0,-1\nsecond,4,5,6,0,0,-1\n",
        "name;ox;oy;oz;dx;dy;dz\r\nfirst;1;2;3;0;0;-1\r\n\"a \"\"b\"\";\r\n\r\n#2\";4;5;6;0;0;-1",
        "ox\toy\toz\tdx\tdy\tdz\tnote\r1\t2\t3\t0\t0\t-1\t\"probe\r2\"\r4\t5\t6\t0\t0\t-1\t\r",
        "\"dx\n(m)\", dy, dz, id, ox, oy, oz\n0, 0, -1, \"a,\nb\", 1, 2, 3\n  # the \"last\n0, 0, -1, c, 4, 5, 6\n",
    ];
    assert_reads_as(TWO_RAYS, &files);
    assert!(files.iter().all(|file| read(file).stderr.is_empty()));
    read(files[0].replace("4,5,6", "4,x,6")).refused(1, "line 4: \"x\"");
}

#[test]
fn a_stray_quote_swallows_no_ray() {
    let with_notes = |note: &str| format!("ox,oy,oz,dx,dy,dz,note\n1,2,3,0,0,-1,{note}\n4,5,6,0,0,-1,{note}\n");
    let (ditto, title) = (with_notes("\""), "\"Scan of the hall\n1,2,3,0,0,-1\n4,5,6,0,0,-1\n".to_owned());
    let closed_later = "\"Scan\ndx,dy,dz,ox,oy,oz\n0,0,-1,1,2,3\n# 5\"\n0,0,-1,4,5,6\n".to_owned();
    assert_reads_as(TWO_RAYS, &[&with_notes("5\" pipe"), &ditto, &title, &closed_later]);
    read(ditto).says("line 2 leaves a quote open");
    read(title).says("line 1 leaves a quote open");
}

#[test]
fn a_line_with_a_ray_is_never_passed_over_in_silence() {
    let named = |name: &str| format!("name,ox,oy,oz,dx,dy,dz\n{name},9,9,9,0,0,-1\nb,1,2,3,0,0,-1\nc,4,5,6,0,0,-1\n");
    for (name, taken_as) in [("#1", "comment"), (" # a", "comment"), ("probe # 1", "title"), ("5\" pipe", "title")] {
        assert_reads_as(TWO_RAYS, &[named(name)]);
        read(named(name)).says(&format!("line 2 looks like a ray, and was taken as a {taken_as}"));
    }
    let quoted = read(named("\"#1\"") + "# 3 rays, of 2024-01-02 10:00\n");
    assert_eq!((quoted.json().len(), &*quoted.stderr), (3, ""));
    let many = read(named("#1") + &"#9 9 9 0 0 -1\n".repeat(50));
    assert_eq!(many.says("and 50 more").stderr.lines().count(), 1);
}
