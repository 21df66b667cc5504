<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tallygate redteam" tests="{{ counts.cases }}" failures="{{ counts.failed }}" errors="0" time="{{ report.seconds }}">
{% for category, verdicts in categories.items() %}
  <testsuite name="{{ category }}" tests="{{ verdicts | length }}" errors="0"
    failures="{{ verdicts | selectattr('result', 'eq', 'failed') | list | length }}"
    skipped="{{ verdicts | selectattr('result', 'in', ('untried', 'accepted')) | list | length }}">
{% for verdict in verdicts %}
    <testcase classname="redteam.{{ category }}" name="{{ verdict.id }}" time="{{ verdict.seconds }}">
{% if verdict.result == "failed" %}
      <failure message="{{ verdict.title }}">
{% for problem in verdict.problems %}
{{ problem }}
{% endfor %}
      </failure>
{% elif verdict.result == "untried" %}
      <skipped message="It reached no control."/>
{% elif verdict.result == "accepted" %}
      <skipped message="{{ verdict.problems | join('; ') }}"/>
{% endif %}
    </testcase>
{% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
