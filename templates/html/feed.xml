<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ id }}</id>
<title>{{ site.name }}: monthly digests</title>
<author><name>Digestbot</name></author>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ base_url }}feed.xml"/>
<link rel="alternate" type="text/html" href="{{ base_url }}index.html"/>
{% for digest in ids %}
{% set document = prose.document(digest, site.narrative(digest)) %}
<entry>
<id>{{ ids[digest] }}</id>
<title>{{ digest.title }}</title>
<updated>{{ times[digest] }}</updated>
<link rel="alternate" type="text/html" href="{{ base_url }}{{ at.month(digest.period) }}"/>
<summary>{{ site.narrative(digest).lead|join(" ", attribute="text") }}</summary>
<content type="html">{% filter forceescape %}{% import "parts.html" as part %}<p>{{ document.lead|paragraph }}</p>{{ part.sections(document, 2) }}{% endfilter %}</content>
</entry>
{% endfor %}
</feed>
