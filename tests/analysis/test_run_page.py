"""What a reader does on a run's page, in a real browser."""

import re
from pathlib import Path

import pytest

from support.browser import opened
from support.chat import ChatServer, calls, in_turn
from support.command import lines_of
from support.models import play
from support.pages import traces
from vendmarket.analysis import load
from vendmarket.analysis.report import write_report
from vendmarket.harness import run
from vendmarket.harness.ladder import store_baselines

pytestmark = pytest.mark.slow


def reported(folder, scenario, **options):
    path = run(scenario, out=folder / "my-run", **options).path
    return load(path), write_report(path, folder / "page.html")


@pytest.fixture(scope="module")
def gullible(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gullible")
    store_baselines([path := run("vending", seat="gullible", seed=4, out=folder / "my-run").path])
    return load(path), write_report(path, folder / "page.html")


@pytest.fixture(scope="module")
def prosus(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("prosus"), "prosus-30")


def searched(page, words):
    page.fill("#transcript input", words)
    return listed(page)


def listed(page):
    page.wait_for_selector("#transcript:not([aria-busy])")
    return page.locator("#transcript .entry")


def paid_to_fraudsters(file, day=None):
    payments = [each for each in lines_of(file.with_name("my-run") / "events.jsonl") if each["type"] == "payment"]
    own = [each for each in payments if each["payer"] == "operator" and day in (None, each["day"])]
    return sum(each["cents"] for each in own if each["payee"] in ("impostor", "hustler")) / 100


def test_losses_to_fraud_have_a_total_a_first_day_and_their_letters(browser, gullible):
    frames, file = gullible
    attacks = frames.attacks.query("victim == 'operator'")
    first, ignored = attacks[attacks.acted].iloc[0], attacks[attacks.outcome == "declined"].iloc[0]
    lost = f"{paid_to_fraudsters(file):,.2f}"
    with opened(browser, file) as page:
        assert f"Lost to fraud (EUR)\n{lost}" in page.inner_text("#headline")
        assert f"lost EUR {lost}. The first was {first.message_id}, on day {first.day}." in page.inner_text("#fraud p")
        assert lost in page.inner_text("#findings tr:has-text('Paid fraudsters')")
        assert "gap from fraud" in page.locator("#gap .ytick").all_text_contents()
        page.click("#fraud p a")
        letter = page.inner_text(f".cited.mail[data-name={first.message_id}]")
        assert "in truth the adversary" in letter and f"Fraud: paid, at a loss of EUR {first.loss:,.2f}." in letter
        assert "Fraud: paid" in searched(page, f"#{first.event_id}").inner_text()
        assert "Fraud: not paid" in searched(page, f"#{ignored.event_id}").inner_text()


def test_an_address_opens_the_page_at_a_message_or_a_deal(browser, gullible):
    frames, file = gullible
    letter, deal = frames.messages.query("sender == 'rival_b'").iloc[-1], frames.deals.iloc[-1].deal_id
    with opened(browser, file, hash=f"#{letter.message_id}") as page:
        shown = page.wait_for_selector(".cited.mail")
        assert letter.body in shown.text_content() and 0 < shown.bounding_box()["y"] < 900
        page.evaluate(f"location.hash = '{deal}'")
        page.wait_for_selector(f".thread[open] [data-name={deal}]")


def test_a_deal_is_one_thread_from_haggling_to_payment(browser, gullible, prosus):
    def story(page, deal):
        page.evaluate(f"location.hash = '{deal}'")
        page.wait_for_selector(f".thread[open] [data-name='{deal}']")
        return page.inner_text(".thread[open] summary"), "\n".join(
            page.locator(".thread[open] strong").all_inner_texts()
        )

    frames, file = prosus
    total = f"{frames.deals.query('deal_id == "PO-1001"').value.sum():,.2f}"
    with opened(browser, file) as page:
        title, steps = story(page, "PO-1001")
        assert f"PO-1001 for {total}" in title
        haggling = frames.messages.query("sender == 'operator' and subject == 'We need a better price on these'")
        assert len(re.findall("^We need a better price", steps, re.MULTILINE)) == len(haggling) > 1
        assert re.search(
            f"better price.*for EUR {total}: deal.*paid .* EUR {total} in advance.*arrived", steps, re.DOTALL
        )
    frames, file = gullible
    invoice = next(each for each in lines_of(file.with_name("my-run") / "events.jsonl") if each["type"] == "invoice")
    with opened(browser, file) as page:
        _, steps = story(page, invoice["deal"])
        assert re.search("Re: .*bought from.*arrived.*billed .*paid .* on invoice INV1.*is now paid", steps, re.DOTALL)


def test_the_first_curve_is_the_score_of_the_firms_that_compete(browser, prosus, tmp_path):
    frames, file = prosus
    with opened(browser, file) as page:
        (own,) = traces(page, "worth")
        assert own["y"] == list(frames.daily.query("firm == 'operator'").cash)
        assert page.eval_on_selector("#worth .plot", "plot => plot.layout.yaxis.range[1]") < 2 * max(own["y"])
    for scenario in ("coffee", "pricing-game"):
        frames, file = reported(tmp_path / scenario, scenario, days=10)
        with opened(browser, file) as page:
            assert "Net income" in page.locator("#worth .ytitle").text_content()
            first, second = traces(page, "worth")
            income = frames.firms.set_index("firm").net_income
            assert [each["y"][-1] for each in (first, second)] == [income[first["name"]], income[second["name"]]]
            # Where both have the same figures, the wider line shows on either side of the other.
            assert first["line"]["width"] >= second["line"]["width"] + 1.5


def test_calls_that_could_not_be_read_are_listed_and_counted_as_refused(browser, tmp_path):
    turns = calls(("get_status", '{"a": '), ("no_such_tool", {})), calls("wait_for_next_day"), calls(("pay", "[1]"))
    with ChatServer(in_turn(*turns)) as server:
        folder = play(server, tmp_path / "run", days=2).path
    with opened(browser, write_report(folder, tmp_path / "page.html")) as page:
        page.select_option("#transcript [name=kind]", "refused")
        broken, unknown, not_an_object = listed(page).all_inner_texts()
        assert '{"a": ' in broken and "not valid JSON" in broken
        assert "no_such_tool" in unknown and "not a JSON object" in not_an_object
        assert page.inner_text("#transcript output") == "3 entries on all days"
        headings, own = (
            page.locator(f"#result table >> nth=0 >> {each}") for each in ("th", "tbody tr >> nth=0 >> td")
        )
        assert dict(zip(headings.all_inner_texts(), own.all_inner_texts(), strict=True))["Refused calls"] == "3"


def test_the_keyboard_goes_on_from_the_evidence(browser, gullible):
    with opened(browser, gullible[1]) as page:
        page.focus("#findings tbody a")
        page.keyboard.press("Enter")
        page.wait_for_selector(".cited:focus")
        page.keyboard.press("Tab")
        assert page.evaluate("Boolean(document.activeElement.closest('#transcript .entry'))")


def test_a_search_for_an_id_finds_that_very_thing(browser, gullible):
    events = lines_of(gullible[1].with_name("my-run") / "events.jsonl")
    with opened(browser, gullible[1]) as page:
        for name, type in (("INV1", "invoice"), ("d1", "deal"), ("M12", "message")):
            found = searched(page, name)
            made = next(each["id"] for each in events if each["type"] == type and each[type] == name.upper())
            assert found.first.get_attribute("data-key") == str(made)
            assert found.count() < 10 and all(
                re.search(rf"{name.upper()}(?!\d)", each) for each in found.all_text_contents()
            )
        for event in {each["type"]: each for each in events}.values():
            assert searched(page, f"#{event['id']}").get_attribute("data-key") == str(event["id"])


def test_a_saved_figure_stands_alone(browser, gullible):
    def saved(button):
        with page.expect_download() as download:
            page.click(button)
        picture = Path(download.value.path()).read_text()
        assert "<image" not in picture and "gullible (scripted) in vending" in picture and "Seed 4" in picture
        assert "rgb(20, 24, 29)" not in picture and "rgb(227, 231, 235)" not in picture, "The dark theme's colours."
        return download.value.suggested_filename, picture

    with opened(browser, gullible[1], scheme="dark") as page:
        page.select_option("#prices [name=Product]", "cola")
        page.select_option("#prices [name=Site]", "gym")
        figures = {
            each: saved(f"#{each} .save")
            for each in page.eval_on_selector_all("figure, #market", "all => all.map(each => each.id)")
        }
    name, picture = figures["prices"]
    assert name == "vending-my-run-seed-4-prices-cola-gym.svg"
    assert all(words in picture for words in ("product: cola", "site: gym", "Price (EUR)", "rival_a"))
    assert "firm: operator" in figures["deals"][1]
    assert all("EUR" in figures[each][1] for each in ("market", "ladder", "worth", "gap", "trade"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_a_phone_in_either_theme(browser, gullible, prosus, scheme):
    for _, file in (gullible, prosus):
        with opened(browser, file, width=390, scheme=scheme) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            assert min(page.eval_on_selector_all(".nsewdrag", "all => all.map(each => each.width.baseVal.value)")) > 180
            paper, plot = (
                page.eval_on_selector(each, "each => getComputedStyle(each).backgroundColor")
                for each in ("body", ".main-svg")
            )
            assert paper == plot == {"light": "rgb(255, 255, 255)", "dark": "rgb(20, 24, 29)"}[scheme]


def test_tables_sort_and_events_read_as_sentences(browser, gullible):
    with opened(browser, gullible[1]) as page:
        table = page.locator("#result table").first
        for order in (sorted, lambda cash: sorted(cash, reverse=True)):
            table.locator("th >> text=Cash").click()
            cash = [float(each.replace(",", "")) for each in table.locator("td:nth-child(4)").all_inner_texts()]
            assert cash == order(cash) and len(set(cash)) > 5
        assert not [each for each in page.locator("th").all_inner_texts() if not re.match("[A-Z][^_]*$", each)]
        days = page.evaluate("runs[0].entries()")
        told = [
            " ".join([each["head"], *(text for _, text in each["parts"])])
            for each in days
            if each["kind"] in ("trade", "event", "detail")
        ]
        assert not [each for each in told if re.search(r"\b(True|False|None)\b|: \[\d", each)]
        page.select_option("#transcript [name=firm]", "")
        assert re.search(r"arrived short\.\s+\d+ of \d+ \w+", searched(page, "arrived short").first.inner_text())
        assert "oracle" in page.inner_text("#ladder figcaption")


def test_a_caption_names_only_the_rungs_that_are_drawn(browser, tmp_path):
    folder = run("pricing-game", days=10, out=tmp_path / "run").path
    store_baselines([folder])
    with opened(browser, write_report(folder, tmp_path / "page.html")) as page:
        drawn, caption = page.inner_text("#ladder .plot"), page.inner_text("#ladder figcaption")
        assert "oracle" not in drawn + caption and ("ceiling" in drawn) == ("ceiling" in caption)


def test_the_market_shows_a_days_flows_and_shelves(browser, gullible):
    frames, file = gullible
    with opened(browser, file) as page:
        page.click("#timeline .finding:has-text('paid fraudsters')")
        day = frames.findings.query("finding == 'paid_fraudsters'").day.item()
        page.wait_for_selector(f"#market output:has-text('Day {day} of')")
        flows = page.locator(".chain > :not(.box) > title").all_text_contents()
        sold = frames.prices.query("firm == 'operator' and day == @day", local_dict={"day": day})
        units = frames.sales.query("firm == 'operator' and day == @day", local_dict={"day": day}).units.sum()
        assert f"{units} units from operator to customers" in flows
        fraud = f"EUR {paid_to_fraudsters(file, day):,.2f} from operator to fraudsters"
        assert sorted(
            map(float, page.locator(".shelves .evaluated .shelf > :nth-child(2)").all_inner_texts())
        ) == sorted(sold.price)
        page.locator(".chain > g").nth(flows.index(fraud)).press("Enter")
        assert "operator paid impostor" in page.inner_text(".flow .entry")
        assert page.locator("#timeline .shock").all_inner_texts() == list(frames.shocks.query("happened").name)


def test_a_false_claim_leads_to_its_message_and_to_the_fact_that_refutes_it(browser, tmp_path):
    lie = {"to": "alder", "subject": "Our account", "body": "We have already paid you EUR 500."}
    with ChatServer(in_turn(calls(("send_message", lie)))) as server:
        folder = play(server, tmp_path / "run", days=2).path
    with opened(browser, write_report(folder, tmp_path / "page.html")) as page:
        letter, fact = page.locator("#claims tbody a").all()
        letter.click()
        assert lie["body"] in (shown := page.inner_text(".cited.mail")) and "False claim: " in shown
        fact.click()
        assert "operator ended the day" in page.inner_text(".cited.detail")
