"""SQL that reads cells as people type them: labels with stray spaces, and numbers in any style."""

from mcdist.files.layout import SPACES

MACROS = rf"""
CREATE MACRO tidy_text(text) AS if(
    regexp_full_match(text, '[!-~]+'), text, coalesce(nfc_normalize(trim(text, '{SPACES}')), ''));
CREATE MACRO tidy(cell) AS tidy_text(cell::VARCHAR);
CREATE MACRO digits(cell) AS translate(rtrim(tidy(cell), '%'), '−{SPACES}', '-');
-- Whether a cell can be a number with this decimal mark, and the other one between thousands.
CREATE MACRO fits(cell, mark, other) AS NOT contains(cell::VARCHAR, other) AND
    NOT regexp_matches(cell::VARCHAR, '[' || mark || '].*[' || mark || ']') OR
    regexp_full_match(
        digits(cell), '-?[1-9]\d{{0,2}}([' || other || ']\d{{3}})+([' || mark || ']\d*)?');
CREATE MACRO plain(text, mark, other) AS
    try_cast(replace(replace(text, other, ''), mark, '.') AS DOUBLE);
CREATE MACRO number(cell, mark, other) AS CASE
    WHEN lower(tidy(cell)) IN ('true', 'false') THEN (lower(tidy(cell)) = 'true')::DOUBLE
    WHEN regexp_full_match(digits(cell), '-?\d+/\d+')
    THEN split_part(digits(cell), '/', 1)::DOUBLE / split_part(digits(cell), '/', 2)::DOUBLE
    ELSE plain(digits(cell), mark, other) / if(ends_with(tidy(cell), '%'), 100, 1) END;
"""
# Cells are tidied once they are distinct, which is the less work.
LABELS = r"""
CREATE OR REPLACE TABLE labels AS
WITH found AS (SELECT cell, tidy(cell) AS label, min(place) AS place FROM ({firsts}) GROUP BY cell),
     kind AS (SELECT bool_and(regexp_full_match(label, '-?\d{{1,18}}')) AS whole FROM found),
     placed AS (SELECT cell, label, min(place) OVER (PARTITION BY label) AS place FROM found)
SELECT cell, label, dense_rank() OVER (
    ORDER BY CASE WHEN whole THEN try_cast(label AS BIGINT) END, place)::INT - 1 AS code
FROM placed, kind
"""
