"""Each kind of wrapping, as a function of a clean text."""

import html
import json
import textwrap

PREFIXES = {
    "journald": "Jun 03 02:00:{s:02} host1 app[2210]: ",
    "kubernetes": "2024-03-11T08:15:{s:02}.{n:09}Z stderr F ",
    "compose": "web-1  | ",
    "logcat": "04-17 09:12:{s:02}.{n:03}  8841  8841 E Crash   : ",
    "logcat_brief": "W/System.err( 8841): ",
    "wildfly": "14:05:{s:02},{n:03} ERROR [stderr] (default task-7) ",
    "ant": "    [junit] ",
    "actions": "build\tRun tests\t2024-05-02T17:40:{s:02}.{n:07}Z ",
    "heroku": "2024-05-02T17:40:{s:02}.{n:06}+00:00 app[web.1]: ",
    "line_numbers": "{n}  ",
    "git": "remote: ",
    "npm": "npm ERR! ",
}


def each_line(change):
    return lambda text: "".join(change(n, line) + "\n" for n, line in enumerate(text.splitlines(), 95))


def prefixed(template):
    return each_line(lambda n, line: template.format(n=n, s=n % 60) + line)


def interleaved(text):
    noise = "2024-03-11 08:15:{:02},120 INFO  [pool-2] health: check passed"
    return each_line(lambda n, line: line if n % 3 else f"{line}\n{noise.format(n % 60)}")(text)


def other_container(text):
    return each_line(lambda n, line: f"web-1  | {line}" + ("\ndb-1   | checkpoint done" if n % 2 else ""))(
        text
    )


def cut_at(width):
    return each_line(lambda _, line: "\n".join(line[i : i + width] for i in range(0, len(line), width)))


def wrapped_at(width):
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return each_line(lambda _, line: wrapper.fill(line))


SURROUNDINGS = {
    "prose": lambda text: f"It broke at 09:15 (see below).\n\n{text}\nAny ideas? We run 2.4.1.\n",
    "markdown": lambda text: f"### Log\n\n```text\n{text}```\n\nThanks!\n",
    "indented": each_line(lambda _, line: "    " + line),
    "jira": lambda text: f"h3. Log\n{{code:java}}{text.strip()}{{code}}\nSeen on {{{{3.2.0}}}}.\n",
    "html": lambda text: "<p>Log:</p><pre>" + html.escape(text) + "</pre>\n",
}
LINES = {
    "quoted": each_line(lambda _, line: "> " + line),
    "quoted_twice": each_line(lambda _, line: ">> " + line),
    "coloured": each_line(lambda _, line: f"\x1b[1;31m{line}\x1b[0m"),
    "double_spaced": lambda text: text.replace("\n", "\n\n"),
    "crlf": lambda text: text.replace("\r", "").replace("\n", "\r\n"),
    "no_break_spaces": lambda text: text.replace("\t", "\xa0" * 4).replace("  ", "\xa0 "),
    "interleaved": interleaved,
    "other_container": other_container,
    "docker_json": each_line(lambda _, line: json.dumps({"log": line + "\n", "stream": "stderr"})),
    **{name: prefixed(template) for name, template in PREFIXES.items()},
}
ONE_LINE = {
    "json": lambda text: json.dumps({"level": "error", "msg": "failed", "stack": text, "pid": 7}) + "\n",
    "logfmt": lambda text: f"level=error stack={json.dumps(text)} pid=7\n",
    "escaped": lambda text: json.dumps(text)[1:-1] + "\n",
    "syslog": lambda text: (
        "Jun  3 11:20:07 h app: " + "#012".join(text.splitlines()).replace("\t", "#011") + "\n"
    ),
    "line_breaks": lambda text: "<br />".join(html.escape(text).splitlines()) + "\n",
}
LOSSY = {
    "collapsed": lambda text: " ".join(text.split()) + "\n",
    "joined": lambda text: " ".join(text.splitlines()) + "\n",
    "unindented": each_line(lambda _, line: line.strip()),
    **{f"cut_at_{width}": cut_at(width) for width in (50, 64, 80)},
    **{f"wrapped_at_{width}": wrapped_at(width) for width in (50, 72)},
}
"""These lose where a message's lines ended, or how deep a line was indented."""
ALL = SURROUNDINGS | LINES | ONE_LINE | LOSSY
