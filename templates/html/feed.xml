<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ id }}</id>
<title>{{ site.name }}: monthly digests</title>
<author><name>Digestbot</name></author>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ base_url }}feed.xml"/>
<link rel="alternate" type="text/html" href="{{ base_url }}index.html"/>
{% for entry in entries %}
<entry>
<id>{{ entry.id }}</id>
<title>{{ entry.digest.title }}</title>
<updated>{{ entry.updated }}</updated>
<link rel="alternate" type="text/html" href="{{ base_url }}{{ at.month(entry.digest.period) }}"/>
<summary>{{ site.narrative(entry.digest).lead|join(" ", attribute="text") }}</summary>
<content type="html">{% filter forceescape %}{% import "parts.html" as part %}<p>{{ entry.document.lead|paragraph }}</p>{{ part.sections(entry.document, 2) }}{% endfilter %}</content>
</entry>
{% endfor %}
</feed>
